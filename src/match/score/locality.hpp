// The `locality` policy's preference for consecutive ids.
#pragma once

#include "match/search/search.hpp"

namespace rq {

/// Reorders offers that are ranked by rising id so that the first to cover `wanted` units lie in
/// the shortest run of consecutive ids that holds them, or else in the fewest runs.
void prefer_consecutive(const Search& s, std::span<Offer> offers, Amount wanted);

/// Grants a plan's one top entry in the same way, but makes offers only for the nodes that it
/// takes. Empty unless that entry is for nodes, and the ids of those with room rise in graph order.
std::optional<bool> grant_consecutive_nodes(Search& s);

}  // namespace rq
