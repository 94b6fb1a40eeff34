// What a job asks of a queue, in Kubernetes' units: what its pods request, not what they would
// hold.
#pragma once

#include "kube/pod.hpp"
#include "sched/scheduler.hpp"

namespace rq::kube {

/// Quotas and requests stop here, so that their sums cannot overflow.
inline constexpr Amount kMostCounted = Amount{1} << 56;

/// Like pods. A job that has none, as from a jobspec or a trace, is one pod of all that it needs.
struct SetDemand {
  std::vector<Units> each = {};
  Amount least = 1;
  Amount most = 1;
  Amount step = 1;
  /// Null for a job without pods. `index` is its place in the job's counts.
  const Entry* slot = nullptr;
  std::size_t index = 0;

  /// Null unless the machine is a cluster.
  const Pod* pod() const {
    return slot != nullptr && slot->tag ? pod_tag(slot->tag).pod.get() : nullptr;
  }
  Amount total(const Units& units, Amount pods) const {
    return std::min(saturating_multiply(units.amount, pods), kMostCounted);
  }
};

/// It points into the need.
std::vector<SetDemand> demand_of(const Need& need, Scheduler& scheduler);
/// Of a running job, with what it has as `most`.
std::vector<SetDemand> held_by(const QueuedJob& job, Scheduler& scheduler);
/// Whether the scheduler keeps the need, so that its address stands for it.
inline bool is_lasting(const Need& need) { return need.request || !need.quorum; }
/// Throws Refusal if no state of the machine has room for it.
void check_satisfiable(const Need& need, Scheduler& scheduler);

/// All that the machine has, by type.
ByName<Amount> capacity_of(Scheduler& scheduler);

/// Kubernetes' unit for the type.
std::string_view unit_of(std::string_view type);
/// "it takes 6 of cpu, and HOLDER has 2 left of 8"
std::string shortage_of(std::string_view type, Amount wanted, std::string_view holder, Amount limit,
                        Amount used);

/// Calls `visit` with the booking's id and the pod, for each that was found running, by rising id.
void for_each_found_pod(const Engine& engine,
                        const std::function<void(JobId, const PodTag&, VertexId node)>& visit);

}  // namespace rq::kube
