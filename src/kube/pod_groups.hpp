// Gangs of pods that name a PodGroup, or a group of Kueue's.
#pragma once

#include "kube/workloads.hpp"

namespace rq::kube {

/// How a plain pod names its gang, for the coscheduling plugin and for Kueue.
inline constexpr std::string_view kPodGroupLabel = "scheduling.x-k8s.io/pod-group";
inline constexpr std::string_view kKueueGroupLabel = "kueue.x-k8s.io/pod-group-name";
inline constexpr std::string_view kGangSizeAnnotation = "kueue.x-k8s.io/pod-group-total-count";

bool is_pod_group(const Object& object);

/// Which plain pods may become one workload.
enum class Merge { kAll, kThoseOfAGang };

/// Makes one set of plain pods that are alike, and gives the pods that name one of `groups` its
/// quorum, queue, priority and topology.
void form_gangs(std::vector<Workload>& workloads, std::span<const Object> groups,
                const Classes& classes, Merge merge, Warnings& warnings);

/// The totals that a PodGroup needs, which is all that it tells without its pods.
ResourceList totals_of(const Object& group);

}  // namespace rq::kube
