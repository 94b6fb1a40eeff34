#pragma once

#include "match/search.hpp"

namespace rq {

/// Pushes the slots of the mix of `slot.shapes` that gives the holder the most, with as many as
/// can be of the shapes listed first.
void offer_mixed_slots(Search& s, BranchId holder, const Step& slot);

}  // namespace rq
