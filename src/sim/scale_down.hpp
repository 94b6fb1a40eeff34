// Which nodes could go, and the moving of what runs on one that does.
#pragma once

#include <unordered_map>

#include "sched/scheduler.hpp"
#include "sim/fleet.hpp"

namespace rq {

class ScaleDown {
 public:
  /// Nodes of one group, in the order in which to look at them, and how many of them may go.
  struct Surplus {
    std::vector<VertexId> nodes;
    std::size_t most;
  };

  /// Takes in the engine's bookings. All must outlive it.
  ScaleDown(Scheduler& scheduler, const Fleet& fleet, FleetHistory& history);

  /// For a job that has been booked, and one that no longer is.
  void add(JobId id);
  void remove(JobId id);

  /// Those that are little used and whose tenants fit elsewhere, all at once. Empty ones come
  /// first.
  std::vector<VertexId> find_unneeded(std::span<const Surplus> groups);
  /// Whether it has nothing but what goes with it.
  bool is_empty(VertexId node) const;
  /// Moves its tenants to nodes that are not `leaving`, among which it is. False if they do not
  /// fit.
  bool drain(VertexId node, std::span<const VertexId> leaving);

 private:
  struct Moved {
    JobId id;
    Placement placement;
  };

  bool is_little_used(VertexId node);
  /// Whether nothing on it forbids its removal.
  bool may_drain(VertexId node, const TenantJudge& judge);
  /// Rebooks its tenants elsewhere, in a trial that must be open. Nothing if one has no room.
  std::optional<std::vector<Moved>> reschedule(VertexId node, std::span<const Place> avoid,
                                               const TenantJudge& judge);

  Scheduler& scheduler_;
  Engine& engine_;
  const Fleet& fleet_;
  FleetHistory& history_;
  /// By node: the jobs on it, and apart from those the ones that go with it.
  std::unordered_map<VertexId, std::vector<JobId>> tenants_;
  std::unordered_map<VertexId, std::vector<JobId>> daemons_;
  std::unordered_map<JobId, std::vector<VertexId>> nodes_;
};

}  // namespace rq
