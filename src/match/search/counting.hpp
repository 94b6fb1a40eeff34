// Counts a top entry's offers without keeping them, to tell whether it fits and where it could go.
#pragma once

#include "match/search/search.hpp"

namespace rq {

/// Whether the plan fits just if its one top entry is offered enough, and `count_offers` may be
/// used.
bool is_countable(const Plan& plan, const Tree& tree);

/// The units that the machine offers for that entry, of which no place gives more than the least
/// count. It leaves the cache's counts up to date below every branch that offers any.
Amount count_offers(Search& s);

/// How far the entry's least count exceeds the offers of all but those nodes, which are in order; 0
/// if it fits.
Amount count_lack_beside(Search& s, std::span<const BranchId> nodes);

}  // namespace rq
