// Whether each workload of some files fits, and why each pod that waits does so.
#pragma once

#include "engine/explain.hpp"
#include "kube/manifest.hpp"
#include "kube/pods.hpp"
#include "kube/preemption.hpp"

namespace rq::kube {

/// From the best to the worst.
enum class Fit { kYes, kUnknown, kNo };

template <class Verdicts>
Fit worst_of(const Verdicts& all) {
  Fit worst = Fit::kYes;
  for (const auto& one : all) worst = std::max(worst, one.fits);
  return worst;
}

/// What its queue does with a workload.
struct QueueVerdict {
  std::string queue;
  std::vector<std::string> flavors = {};
  bool borrows = false;
  /// By their names.
  std::vector<std::string> evicts = {};
};

struct CheckedWorkload {
  std::string name;
  std::string kind;
  Fit fits = Fit::kYes;
  Amount wanted = 0;
  Amount placed = 0;
  /// Why the others are not placed, or "".
  std::string shortfall = {};
  Warnings doubts = {};
  Warnings warnings = {};
  /// Those whose eviction would make room for all its pods.
  std::vector<Victim> victims = {};
  /// Empty if no queue was asked.
  std::optional<QueueVerdict> admission = {};
};

/// Gives a verdict on the last of the workloads so far and returns true, if it goes through a
/// queue.
using AskQueue = std::function<bool(const Request&, std::span<CheckedWorkload>)>;

/// Books each in turn with as many pods as there is room for, and then takes all back.
std::vector<CheckedWorkload> check_workloads(Engine& engine, std::vector<WorkloadRequest> workloads,
                                             const AskQueue& ask_queue);
/// The same within a trial of the caller's, which takes them back.
std::vector<CheckedWorkload> book_workloads(Engine& engine, std::vector<WorkloadRequest> workloads,
                                            bool names_victims, const AskQueue& ask_queue = {});

struct PendingPod {
  std::string name;
  Fit fits;
  /// Such as "no node can take it: 2 cordoned, 1 short of cpu".
  std::string reason;
  Amount fitting_nodes = 0;
  std::vector<Explanation::Cause> causes = {};
  std::vector<Victim> victims = {};
};

/// Each by itself, on the cluster as it is.
std::vector<PendingPod> explain_pending(Engine& engine, const CatalogPtr& catalog,
                                        std::span<const std::shared_ptr<const FoundPod>> pods,
                                        Warnings& warnings);

/// "2 cordoned, 1 short of cpu"
std::string causes_text(std::span<const Explanation::Cause> causes);

}  // namespace rq::kube
