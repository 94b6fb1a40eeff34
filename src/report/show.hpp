#pragma once

#include <string>

#include "engine/outline.hpp"

namespace rq {

/// A tree of names, with the used and free amounts in a column beside it.
std::string draw_outline(const Graph& graph, const Outline& outline, bool coloured);

}  // namespace rq
