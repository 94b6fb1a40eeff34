// Finds the level at which a request fails, and by how much.
#pragma once

#include "match/search/search.hpp"

namespace rq {

/// The level of a request at which there is too little.
struct Shortfall {
  /// The entry or slot, or the step whose entries cannot be had together.
  const Step* step = nullptr;
  Amount needed = 0;
  /// The most that any one vertex of the scope has; for the machine, all that there is.
  Amount most = 0;
  /// kNone for the whole machine.
  TypeId scope = kNone;
  /// Each entry of the step's `with` can be had somewhere, but not all in one place.
  bool together = false;
  /// For a draw: the level that has too little.
  VertexId level = kNoVertex;
};

/// Why a plan that the search cannot place fails, found by looking everywhere.
Shortfall find_shortfall(Search& s);

/// Why a vertex that is open makes no offer for the step.
Shortfall find_shortfall_at(Search& s, BranchId vertex, const Step& step);

/// Why not even one offer of an entry or slot arises below the branch; empty if one does.
std::optional<Shortfall> find_lack_below(Search& s, BranchId scope, const Step& step);

/// How many slots the holder can make, up to about `wanted`.
Amount slots_of(Search& s, BranchId holder, const Step& slot, Amount wanted);

/// Whether the vertex, taken to lie below nothing closed, offers itself for the step.
bool would_offer(Search& s, Place place, const Step& step);

/// Leaves in the step and below it only the draws of one type, or none for kNone.
void keep_draws(Step& step, TypeId type);

}  // namespace rq
