// On unequal nodes, the match policy's choice may be beyond a quota where another is not.
#pragma once

#include "engine/engine.hpp"

namespace rq {

/// A placement that takes as small a share of the `limits`, which are by type, as can be found. It
/// is the least for one limit and a number of vertices of one type that may lie anywhere.
std::optional<Placement> place_cheaply(Engine& engine, const Query& query,
                                       std::optional<Window> window,
                                       std::span<const Amount> limits);

}  // namespace rq
