#pragma once

#include "match/plan/plan.hpp"

namespace rq {

/// Works out what a search may assume of a plan: its demands, which entries compete, which types
/// are taken whole, and whether it is monotone.
void analyse(Plan& plan, const Tree& tree, const Policy& policy);

/// Adds to `total` what it takes at least to grant `count` of the step.
void add_demands(std::vector<Demand>& total, const Step& step, Amount count, const Tree& tree);

}  // namespace rq
