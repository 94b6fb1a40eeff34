// Entries of an auxiliary subsystem. Offers that hang from one feed compete for it, so an offer
// only notes what it would draw, and pools are found when offers are chosen.
#pragma once

#include "match/search/search.hpp"

namespace rq {

/// The vertices met on the walks up the subsystem from the picks since `start`.
std::set<VertexId> levels_above_picks(const Search& s, SubsystemId subsystem, Search::Mark start);

Amount units_left(const Search& s, std::span<const Place> pools, const Step& draw);

/// Pushes the draws of `step` for the vertex that matched it or holds it; `start` is where its
/// picks begin. Fails if there is no way up to pools of some type, or they have too little.
bool add_draws(Search& s, Place matched, const Step& step, Search::Mark start);

/// Drops each ranked offer whose draws do not fit beside those of the better ones, until `wanted`
/// units are kept. Returns those.
std::span<Offer> keep_those_that_can_draw(Search& s, std::span<Offer> offers, Amount wanted);

/// Pushes picks of pools for all the draws since `start`.
bool settle_draws(Search& s, Search::Mark start);

}  // namespace rq
