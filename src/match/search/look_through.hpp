// Levels that a request leaves out: a vertex with no child of a wanted type looks through its
// children for it.
#pragma once

#include "match/search/grant.hpp"

namespace rq {

struct Wanted {
  const Step* step;
  /// 0 if the step's count cannot be met.
  Amount units;
  /// It is a slot's member whose vertices rank by more than their ids.
  bool is_ranked_singly = false;
};

/// The units that the step is offered below the branch, through any levels between.
Amount units_offered(Search& s, BranchId parent, const Step& step);

/// What each slot of this holder gets of each member.
std::vector<Wanted> wanted_by(Search& s, BranchId holder, const Step& slot);

/// Grants entries that do not compete. Those that need looking through come from one child
/// subtree if any has room, and otherwise each from the subtrees with the most free.
Granted place_together(Search& s, BranchId parent, std::span<const Wanted> entries);

Granted look_through(Search& s, BranchId parent, const Step& step, const Count& count);

}  // namespace rq
