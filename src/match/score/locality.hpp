// The `locality` policy's preference for consecutive ids.
#pragma once

#include "match/search/search.hpp"

namespace rq {

/// Reorders offers that are ranked by rising id so that the first to cover `wanted` units lie in
/// the shortest run of consecutive ids that holds them, or else in the fewest runs.
void prefer_consecutive(const Search& s, std::span<Offer> offers, Amount wanted);

}  // namespace rq
