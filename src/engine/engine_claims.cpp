// Booking and releasing resources that are named, and not searched for.
#include <fmt/core.h>

#include "engine/machine.hpp"

namespace rq {
namespace {

/// The rank of the nearest vertex at or above it that has one, or -1.
std::int32_t rank_above(const Graph& graph, VertexId vertex) {
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    for (VertexId v = vertex; v != kNoVertex; v = graph.parent(s, v)) {
      if (graph.rank(v) >= 0) return graph.rank(v);
    }
  }
  return -1;
}

/// Throws for the first of `wanted` that is not in `found`, which has no others.
void expect_all(const Idset& wanted, const Idset& found, std::string_view who) {
  for (const Idset::Range& range : wanted.ranges()) {
    for (std::int64_t rank = range.first; rank <= range.last; ++rank) {
      if (!found.contains(rank)) throw Error(fmt::format("{} has no rank {}", who, rank));
    }
  }
}

}  // namespace

Placement Engine::placement_of(std::span<const Claim> claims) {
  matcher().builder().add_claims(claims);
  return matcher().builder().finish();
}

const Booking* Engine::book(JobId id, std::span<const Claim> claims, Window window,
                            Overdraw overdraw, TagPtr tag) {
  if (ledger().find(id) != nullptr) throw Error(fmt::format("job {} exists already", id));
  if (window.end <= std::max(window.start, now())) throw Error("the job would be over already");
  continue_ids_after(id);

  Placement placement = placement_of(claims);
  placement.tag = std::move(tag);
  if (!ledger().holds().vertices_are_free(placement, window) ||
      (overdraw == Overdraw::kRefused && !ledger().holds().pools_have_room(placement, window))) {
    return nullptr;
  }
  return &own_ledger().book(id, {window, std::move(placement)});
}

void Engine::release_part(JobId id, std::span<const Claim> claims) {
  const Placement& placement = booking_of(id).placement;
  std::map<VertexId, Amount> released;
  std::vector<Place> subtrees;
  for (const Claim& claim : claims) {
    const Place place = tree().place_of(claim.vertex);
    // Outside the tree, shared holds leave no trace.
    if (!placement.reaches(tree(), place) && !tree().is_outside(place.word)) {
      throw Error(fmt::format("job {} does not hold {}", id,
                              graph().path(tree().dominant(), claim.vertex)));
    }
    released.emplace(claim.vertex, claim.amount);
    if (claim.with_subtree) subtrees.push_back(place);
  }

  std::vector<Claim> kept = claims_of(tree(), placement);
  for (Claim& claim : kept) {
    const Place place = tree().place_of(claim.vertex);
    const auto named = released.find(claim.vertex);
    if (named != released.end()) {
      claim.amount -= std::min(claim.amount, named->second);
      claim.exclusive = claim.amount > 0 && graph().kind(claim.vertex).divisible;
    }
    claim.exclusive &= std::ranges::none_of(
        subtrees, [&](Place top) { return top != place && tree().is_within(place, top); });
  }
  keep_only(id, kept);
}

void Engine::release_ranks(JobId id, const Idset& ranks) {
  std::vector<Claim> kept = claims_of(tree(), booking_of(id).placement);
  Idset found;
  std::erase_if(kept, [&](const Claim& claim) {
    const std::int32_t rank = rank_above(graph(), claim.vertex);
    if (!ranks.contains(rank)) return false;
    found.insert(rank);
    return true;
  });
  expect_all(ranks, found, fmt::format("job {}", id));
  keep_only(id, kept);
}

void Engine::keep_only(JobId id, std::span<const Claim> claims) {
  Booking rest{booking_of(id).window, placement_of(claims)};
  if (rest.placement.empty()) return own_ledger().release(id);
  if (referee_) {
    rest.placement.tag = booking_of(id).placement.tag;
    rest.placement.grants = booking_of(id).placement.grants;
  }
  own_ledger().amend(id, std::move(rest));
}

std::vector<VertexId> Engine::vertices_of(const Idset& ranks) const {
  std::vector<VertexId> vertices;
  Idset found;
  for (VertexId v = 0; v < graph().size(); ++v) {
    if (!ranks.contains(graph().rank(v))) continue;
    found.insert(graph().rank(v));
    vertices.push_back(v);
  }
  expect_all(ranks, found, "the graph");
  return vertices;
}

}  // namespace rq
