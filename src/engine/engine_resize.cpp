// Growing and shrinking the graph under running jobs. The new machine is built beside the old one,
// which stays if anything fails.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/machine.hpp"

namespace rq {
namespace {

/// Marks a vertex and what it contains. A vertex belongs to its parent in the first subsystem where
/// it has one: a node goes with its rack, and not with its power feed.
void mark_with_contents(const Graph& graph, PathIndex& paths, VertexId v,
                        std::vector<bool>& removed) {
  if (removed[v]) return;
  removed[v] = true;
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    paths.children(s).for_each(v, [&](VertexId child) {
      SubsystemId home = 0;
      while (graph.parent(home, child) == kNoVertex) ++home;
      if (home == s && graph.parent(s, child) == v) {
        mark_with_contents(graph, paths, child, removed);
      }
    });
  }
}

}  // namespace

void Engine::grow(Graph larger) {
  make_divisible(settings_, larger);
  std::vector<VertexId> same_ids(graph().size());
  std::iota(same_ids.begin(), same_ids.end(), 0);
  move_to(std::move(larger), same_ids);
}

std::vector<JobId> Engine::shrink(std::span<const VertexId> vertices) {
  std::vector<bool> removed(graph().size());
  for (const VertexId v : vertices) mark_with_contents(graph(), paths(), v, removed);
  for (const SubsystemId s : subsystems_) {
    if (!removed[graph().root(s)]) continue;
    throw Error(fmt::format("the root {} cannot be removed", graph().path(s, graph().root(s))));
  }
  std::vector<VertexId> new_ids;
  Graph smaller = graph().without(removed, new_ids);
  return move_to(std::move(smaller), new_ids);
}

std::vector<JobId> Engine::move_to(Graph graph, std::span<const VertexId> new_ids) {
  auto next = std::make_unique<Machine>(std::move(graph), *this, now());
  std::vector<JobId> ended;
  for (const auto& [id, booking] : ledger().bookings()) {
    std::vector<Claim> claims = claims_of(tree(), booking.placement);
    for (Claim& claim : claims) claim.vertex = new_ids[claim.vertex];
    std::erase_if(claims, [](const Claim& claim) { return claim.vertex == kNoVertex; });
    next->matcher.builder().add_claims(claims);
    Placement placement = next->matcher.builder().finish();
    if (placement.empty() && !booking.placement.empty()) {
      ended.push_back(id);
    } else {
      next->ledger.book(id, {booking.window, std::move(placement)});
    }
  }

  std::vector<Amount> weights(next->tree.branch_count(), kUnbounded);
  for (BranchId b = Tree::kTop + 1; b < tree().outside(); ++b) {
    const VertexId v = new_ids[tree().branch(b).vertex];
    if (v == kNoVertex || !next->tree.is_branch(next->tree.place_of(v))) continue;
    weights[next->tree.branch_at(next->tree.place_of(v))] = ledger().weights().of(b);
  }
  for (BranchId b = Tree::kTop + 1; b < next->tree.outside(); ++b) {
    if (next->ledger.weights().of(b) != weights[b]) next->ledger.set_weight(b, weights[b]);
  }

  machine_ = std::move(next);
  std::ranges::sort(ended);
  return ended;
}

}  // namespace rq
