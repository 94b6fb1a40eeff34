// A job in a Queue, whether it was submitted or found running.
#pragma once

#include "kube/volcano/shares.hpp"

namespace rq::kube::volcano {

struct Gang {
  /// One that was found running.
  struct Found {
    JobId booking;
    VertexId node;
    const Pod* pod;
    std::vector<Units> units;
  };

  AccountId queue;
  Priority priority;
  /// Rising with creation.
  std::int64_t created;
  Shares::Load load = {};

  /// Null for one that was found running.
  QueuedJob* job = nullptr;
  /// With the number that it wants as `most`.
  std::vector<SetDemand> sets = {};
  Amounts quorum = {};

  /// These are for one that was found.
  std::vector<Found> pods = {};
  Amount least_pods = 1;

  bool runs() const { return job == nullptr || job->state == JobState::kRunning; }
};

/// The running pods that name a queue or a PodGroup. `priorities` are those of the classes.
std::vector<Gang> find_gangs(const Engine& engine, const Objects& objects, const Shares& shares,
                             const ByName<std::int64_t>& priorities);

/// What it counts for in its queue, as it is now.
Shares::Load load_of(const Gang& gang, const Shares& shares, Scheduler& scheduler);

}  // namespace rq::kube::volcano
