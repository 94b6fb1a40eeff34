// An engine's snapshot, with neighbouring vertices as runs.
#include "state/bookings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "state/machine.hpp"

namespace rq::saved {
namespace {

std::vector<Grant> saved_grants(const std::vector<rq::Grant>& grants, ClusterWriter& cluster) {
  std::vector<Grant> all;
  all.reserve(grants.size());
  for (const auto& [entry, claim, with, tag] : grants) {
    all.push_back({entry, claim.vertex == kNoVertex ? std::nullopt : std::optional(claim.vertex),
                   claim.amount, claim.exclusive, claim.with_subtree, cluster.add(tag),
                   saved_grants(with, cluster)});
  }
  return all;
}

Booking saved_booking(const Snapshot::Job& job, const Graph& graph, ClusterWriter& cluster) {
  Booking booking{job.id, job.window.start, job.window.end, {}, {}, {}, cluster.add(job.tag)};
  booking.grants = saved_grants(job.grants, cluster);
  for (const Claim& claim : job.claims) {
    std::array<VertexId, 2>* const run =
        booking.vertices.empty() ? nullptr : &booking.vertices.back();
    if (graph.kind(claim.vertex).divisible) {
      booking.shares.emplace_back(claim.vertex, claim.amount);
    } else if (run != nullptr && (*run)[0] + (*run)[1] == claim.vertex) {
      ++(*run)[1];
    } else {
      booking.vertices.push_back({claim.vertex, 1});
    }
  }
  return booking;
}

std::vector<rq::Grant> restored_grants(const std::vector<Grant>& grants, const Graph& graph,
                                       const ClusterReader& cluster) {
  std::vector<rq::Grant> all;
  all.reserve(grants.size());
  for (const Grant& grant : grants) {
    expect(!grant.vertex || *grant.vertex < graph.size(), "a grant is of no vertex");
    expect(grant.entry > 0 && grant.amount >= 0, "a grant has no entry or no amount");
    expect(grant.vertex || !grant.with.empty(), "a slot has nothing in it");
    all.push_back(
        {grant.entry,
         {grant.vertex.value_or(kNoVertex), grant.amount, grant.is_exclusive, grant.has_subtree},
         restored_grants(grant.with, graph, cluster),
         cluster.task(grant.task)});
  }
  return all;
}

Snapshot::Job restored_booking(const Booking& booking, Time now, const Graph& graph,
                               const ClusterReader& cluster) {
  expect(booking.start >= 0 && std::max(booking.start, now) < booking.end &&
             booking.end <= kHorizon && booking.id > -kUnbounded && booking.id < kUnbounded,
         "a booking's id or times are out of range");
  Snapshot::Job job{booking.id,
                    {booking.start, booking.end},
                    {},
                    restored_grants(booking.grants, graph, cluster),
                    cluster.task(booking.task)};
  for (const auto& [first, count] : booking.vertices) {
    expect(std::uint64_t{first} + count <= graph.size() && job.claims.size() <= graph.size(),
           "a booking holds vertices that the machine lacks");
    for (VertexId v = first; v < first + count; ++v) {
      job.claims.push_back({v, graph.kind(v).size, true});
    }
  }
  for (const auto& [pool, amount] : booking.shares) {
    expect(pool < graph.size() && graph.kind(pool).divisible, "a share is of no pool");
    expect(amount > 0 && amount <= std::max(graph.kind(pool).size, kube::kMostOverdrawn),
           "a share is out of range");
    job.claims.push_back({pool, amount, true});
  }
  return job;
}

/// A run of any length is a few bytes in the file, and a claim for each vertex in memory.
void check_booked_vertices(const Instance& instance, const Graph& graph) {
  const std::uint64_t most = std::max<std::uint64_t>(200'000'000, std::uint64_t{10} * graph.size());
  std::uint64_t total = 0;
  for (const Booking& booking : instance.bookings) {
    for (const auto& run : booking.vertices) total += run[1];
  }
  if (total > most) throw Error(fmt::format("its bookings hold over {} vertices in all", most));
}

}  // namespace

void save_engine(const Engine& engine, ClusterWriter& cluster, Instance& instance) {
  Snapshot snapshot = engine.snapshot();
  instance.settings = engine.settings();
  instance.machine = machine_of(snapshot.graph);
  instance.last_job_id = snapshot.last_job_id;
  instance.weights = std::move(snapshot.weights);
  instance.bookings.reserve(snapshot.jobs.size());
  for (const Snapshot::Job& job : snapshot.jobs) {
    instance.bookings.push_back(saved_booking(job, snapshot.graph, cluster));
  }
}

void restore_engine(const Instance& instance, Time now, const ClusterReader& cluster,
                    Engine& engine) {
  const Graph& graph = engine.graph();
  expect(now >= 0 && now < kHorizon, "its clock is out of range");
  expect(instance.last_job_id >= 0 && instance.last_job_id < kUnbounded,
         "its last job id is out of range");
  check_booked_vertices(instance, graph);
  Snapshot snapshot{graph, now, instance.last_job_id, {}, instance.weights};
  for (const auto& [v, weight] : snapshot.weights) {
    expect(v < graph.size(), "a weight is of no vertex");
  }
  snapshot.jobs.reserve(instance.bookings.size());
  for (const Booking& booking : instance.bookings) {
    expect(snapshot.jobs.empty() || snapshot.jobs.back().id < booking.id,
           "its bookings are out of order");
    snapshot.jobs.push_back(restored_booking(booking, now, graph, cluster));
  }
  engine.restore(std::move(snapshot));
  expect(engine.ledger().bookings().size() == instance.bookings.size(),
         "two bookings hold the same resource at once");
  for (const auto& [id, booking] : engine.ledger().bookings()) {
    expect(!booking.placement.tag || !nodes_of(engine.tree(), booking.placement).empty(),
           "a pod is on no node");
  }
}

}  // namespace rq::saved
