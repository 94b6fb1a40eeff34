// What the labels and annotations of a pod say to Kueue and Volcano.
#pragma once

#include "kube/resources.hpp"

namespace rq::kube {

inline constexpr std::string_view kKueueQueueLabel = "kueue.x-k8s.io/queue-name";
inline constexpr std::string_view kKueuePriorityLabel = "kueue.x-k8s.io/priority-class";
inline constexpr std::string_view kKueueWorkloadAnnotation = "kueue.x-k8s.io/workload";
inline constexpr std::string_view kKueueMinParallelism = "kueue.x-k8s.io/job-min-parallelism";
inline constexpr std::string_view kKueueRequiredTopology =
    "kueue.x-k8s.io/podset-required-topology";
inline constexpr std::string_view kVolcanoQueueLabel = "volcano.sh/queue-name";
inline constexpr std::string_view kVolcanoQueueAnnotation = "scheduling.volcano.sh/queue-name";
inline constexpr std::string_view kVolcanoGroupAnnotation = "scheduling.k8s.io/group-name";
inline constexpr std::string_view kVolcanoPreemptable = "volcano.sh/preemptable";

struct QueueFacts {
  /// Soft is preferred, and hard is required.
  enum class Topology : char { kNone, kUnconstrained, kSoft, kHard };

  Topology topology = Topology::kNone;
  /// The label of that level.
  std::string level = {};
  /// Sets with the same one share their flavors and their domain.
  std::string set_group = {};
  /// Without the init containers that its controller adds, which Kueue does not see; if it has any.
  std::optional<ResourceList> declared = {};
  /// It has taken on its flavors.
  bool is_admitted = false;
  bool is_preemptable = true;
  /// Its controller makes it only once Volcano has enqueued its job.
  bool awaits_enqueue = false;

  // The rest is for one that exists. Each may be "".
  std::string workload = {};
  std::string pod_group = {};
  std::string volcano_queue = {};
  /// "KIND/NAME"
  std::string owner = {};

  static QueueFacts read(const Field& metadata);
  std::string key() const;
};

/// The first of an object's owners as "KIND/NAME", or "".
std::string owner_of(const Field& metadata);

}  // namespace rq::kube
