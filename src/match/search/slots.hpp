// Cuts what a holder has free into slots.
#pragma once

#include "match/search/grant.hpp"

namespace rq {

/// A pool of bytes could be cut into more slots than memory holds.
inline constexpr Amount kMaxSlotsFromOnePool = 1'000'000;

/// Whether a branch that a search passes through becomes the holder of a slot at the top.
bool holds_slot(const Search& s, BranchId b, const Step& slot);

/// Pushes an offer for each slot that the holder can make, or for enough of them that the best
/// `wanted` are there.
void offer_slots(Search& s, BranchId holder, const Step& slot, Amount wanted);

Granted grant_slots(Search& s, BranchId holder, const Step& slot, const Count& count);

/// Makes one slot's offer of the picks since `start`, adding the draws of its shape. If those
/// cannot be had, it takes the picks off the stack and fails.
bool finish_slot(Search& s, BranchId holder, const Step& shape, Search::Mark start, Merit members);

/// Pushes the slots of the mix of `slot.shapes` that gives the holder the most, with as many as
/// can be of the shapes listed first. A policy that stops early asks for no more than `wanted`.
void offer_mixed_slots(Search& s, BranchId holder, const Step& slot, Amount wanted);

}  // namespace rq
