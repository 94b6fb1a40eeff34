#pragma once

#include "match/search/search.hpp"

namespace rq {

/// Pushes the slots of the mix of `slot.shapes` that gives the holder the most, with as many as
/// can be of the shapes listed first. A policy that stops early asks for no more than `wanted`.
void offer_mixed_slots(Search& s, BranchId holder, const Step& slot, Amount wanted);

}  // namespace rq
