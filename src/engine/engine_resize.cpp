// Snapshots, and changing the graph under running jobs. The new machine is built beside the old
// one, which stays if anything fails.
#include <fmt/core.h>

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

std::vector<VertexId> same_ids(const Graph& graph) {
  std::vector<VertexId> ids(graph.size());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

void renumber(std::vector<Grant>& grants, std::span<const VertexId> new_ids) {
  for (Grant& grant : grants) {
    renumber(grant.with, new_ids);
    if (grant.claim.vertex != kNoVertex) grant.claim.vertex = new_ids[grant.claim.vertex];
  }
  // What has gone now looks like a slot with nothing in it.
  std::erase_if(grants,
                [](const Grant& g) { return g.claim.vertex == kNoVertex && g.with.empty(); });
}

}  // namespace

void Engine::grow(Graph larger) {
  rebuild(snapshot_on(std::move(larger), same_ids(graph())), OnConflict::kThrow);
}

std::vector<JobId> Engine::shrink(std::span<const VertexId> vertices) {
  std::vector<bool> removed(graph().size());
  for (const VertexId v : vertices) mark_with_contents(graph(), paths(), v, removed);
  for (const VertexId v : machine_->retired) mark_with_contents(graph(), paths(), v, removed);
  for (const SubsystemId s : subsystems()) {
    if (!removed[graph().root(s)]) continue;
    throw Error(fmt::format("the root {} cannot be removed", graph().path(s, graph().root(s))));
  }
  std::vector<VertexId> new_ids;
  Graph smaller = graph().without(removed, new_ids);
  return replace_graph(std::move(smaller), new_ids);
}

bool Engine::is_retired(VertexId v) const {
  return tree().any_on_way_to(
      tree().place_of(v), [&](Place p) { return has(ledger().holds().retired(p.word), p.bit); });
}

bool Engine::can_retire(VertexId node) const {
  const Place place = tree().place_of(node);
  if (graph().type(node) != kNode || graph().subsystem_count() > 1 || !tree().repeats().empty() ||
      !tree().is_branch(place) || tree().nests(kNode, kNode)) {
    return false;
  }
  const Holds& holds = ledger().holds();
  const auto is_held_above = [&](Place p) {
    return p != place && has(holds.held(p.word, {0, kHorizon}), p.bit);
  };
  if (tree().any_on_way_to(place, is_held_above)) return false;
  const Branch& parent = tree().branch(tree().parent_of(place));
  const BranchId b = tree().branch_at(place);
  for (WordId w = parent.first_word; w < parent.end_word; ++w) {
    for (const unsigned bit : Bits{tree().word(w).branches & ~holds.retired(w)}) {
      const BranchId sibling = tree().branch_at({w, bit});
      if (sibling != b && tree().likeness(sibling) == tree().likeness(b)) return true;
    }
  }
  return false;
}

std::vector<JobId> Engine::retire(VertexId node) {
  const Place place = tree().place_of(node);
  const Claim all_of_it{node, graph().kind(node).size, true, true};
  const Placement whole = placement_of({&all_of_it, 1});
  std::vector<JobId> jobs = ledger().jobs_by_node().on(tree().branch_at(place));
  std::ranges::sort(jobs);
  for (const JobId id : jobs) release_part(id, {&all_of_it, 1});
  std::erase_if(jobs, [&](JobId id) { return ledger().find(id) != nullptr; });

  own_ledger().retire(node, whole);
  machine_->retired.push_back(node);
  matcher().forget();
  return jobs;
}

void Engine::purge() {
  if (!machine_->retired.empty()) shrink({});
}

std::vector<JobId> Engine::replace_graph(Graph graph, std::span<const VertexId> new_ids) {
  std::vector<JobId> ended;
  for (const auto& [id, booking] : ledger().bookings()) ended.push_back(id);

  restore(snapshot_on(std::move(graph), new_ids));
  std::erase_if(ended, [&](JobId id) { return ledger().find(id) != nullptr; });
  std::ranges::sort(ended);
  return ended;
}

Snapshot Engine::snapshot() const { return snapshot_on(graph(), same_ids(graph())); }

Snapshot Engine::snapshot_on(Graph graph, std::span<const VertexId> new_ids) const {
  Snapshot snapshot{std::move(graph), now(), next_job_id_ - 1};
  for (const auto& [id, booking] : ledger().bookings()) {
    Snapshot::Job job{id, booking.window, claims_of(tree(), booking.placement),
                      booking.placement.grants.copy(), booking.placement.tag};
    for (Claim& claim : job.claims) claim.vertex = new_ids[claim.vertex];
    std::erase_if(job.claims, [](const Claim& claim) { return claim.vertex == kNoVertex; });
    renumber(job.grants, new_ids);
    if (!job.claims.empty() || booking.placement.empty()) snapshot.jobs.push_back(std::move(job));
  }
  std::ranges::sort(snapshot.jobs, {}, &Snapshot::Job::id);
  for (BranchId b = Tree::kTop + 1; b < tree().outside(); ++b) {
    const VertexId v = new_ids[tree().branch(b).vertex];
    const Amount weight = ledger().weights().of(b);
    if (v != kNoVertex && weight != kUnbounded) snapshot.weights.emplace_back(v, weight);
  }
  return snapshot;
}

void Engine::restore(Snapshot snapshot) { rebuild(std::move(snapshot), OnConflict::kDropJob); }

void Engine::rebuild(Snapshot snapshot, OnConflict on_conflict) {
  auto next = std::make_unique<Machine>(std::move(snapshot.graph), settings_, snapshot.now);
  const Tree& tree = next->tree;
  for (Snapshot::Job& job : snapshot.jobs) {
    next->matcher.builder().add_claims(job.claims);
    Booking booking{job.window, next->matcher.builder().finish()};
    booking.placement.grants = std::move(job.grants);
    booking.placement.tag = std::move(job.tag);
    if (!next->ledger.holds().vertices_are_free(booking.placement, job.window)) {
      if (on_conflict == OnConflict::kDropJob) continue;
      throw Error(fmt::format("with the new edges, job {} and another would hold the same resource",
                              std::abs(job.id)));
    }
    next->ledger.book(job.id, std::move(booking));
    highest_given_id_ = std::max(highest_given_id_, job.id);
  }
  if (!snapshot.jobs.empty() || !snapshot.weights.empty()) {
    std::vector<Amount> weights(tree.branch_count(), kUnbounded);
    for (const auto& [v, weight] : snapshot.weights) {
      if (tree.is_branch(tree.place_of(v))) weights[tree.branch_at(tree.place_of(v))] = weight;
    }
    for (BranchId b = Tree::kTop + 1; b < tree.outside(); ++b) {
      if (next->ledger.weights().of(b) != weights[b]) next->ledger.set_weight(b, weights[b]);
    }
  }
  machine_ = std::move(next);
  if (settings_.make_referee != nullptr) referee_ = settings_.make_referee(*this);
  machine_->ledger.set_observer(referee_.get());
  next_job_id_ = snapshot.last_job_id + 1;
}

}  // namespace rq
