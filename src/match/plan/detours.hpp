#pragma once

#include <vector>

#include "match/plan/plan.hpp"

namespace rq {

/// A vertex with several parents is offered once, by the first way that the request's levels lead
/// down. Returns where the other ways begin.
std::vector<Place> find_detours(const Step& top, const Tree& tree);

}  // namespace rq
