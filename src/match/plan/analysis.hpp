// Static analysis of a plan: what can be known of it before any search.
#pragma once

#include "match/plan/plan.hpp"

namespace rq {

/// Works out what a search may assume of a plan: its demands, which entries compete, which types
/// are taken whole, whether it is monotone, and its detours.
void analyse(Plan& plan, const Tree& tree, const Rules& rules);

/// Adds to `total` what it takes at least to grant `count` of the step.
void add_demands(std::vector<Demand>& total, const Step& step, Amount count, const Tree& tree);

/// A holder makes no more such slots than are wanted.
bool has_divisible_member(const Step& slot, const Tree& tree);

/// Constraints tell nodes apart, so vertices of a type that holds any are no twins.
inline bool holds_nodes(TypeId type, const Tree& tree) {
  return tree.nests(type, kNode) || tree.nests(type, kStorageNode);
}

/// The fewest nodes that the plan can do with.
Amount least_nodes(const Plan& plan);

/// Sets Step::first_alike.
void find_like_entries(Step& top);

}  // namespace rq
