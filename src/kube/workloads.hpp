// Reads the objects that make pods, with their quorums, queues and priorities.
#pragma once

#include "kube/pod_set.hpp"

namespace rq::kube {

/// One object that makes pods. Valid for as long as its Document is.
struct Workload {
  Field place;
  std::vector<PodSet> sets = {};
  /// A Volcano Queue, a LocalQueue as "NAMESPACE/NAME", a queue file's queue, or "".
  std::string queue = {};
  /// Absent if neither it nor its pods name a priority.
  std::optional<Standing> standing = {};
  /// After which it is stopped; 0 for never.
  Time deadline = 0;
  /// Volcano's `networkTopology`, if it is hard.
  Field network_topology = {};
  bool is_plain_pod = false;
  /// The spec of its Ray cluster, if it has one.
  Field ray_cluster = {};
};

/// Kueue's annotation, on an object or a pod template, that names the label of a level.
inline Field required_topology_of(const Field& object) {
  return object["metadata"]["annotations"]["kueue.x-k8s.io/podset-required-topology"];
}

/// Nothing unless it is a Pod, Deployment, ReplicaSet, StatefulSet, Job, Volcano Job, RayCluster or
/// RayJob.
std::optional<Workload> read_workload(const Object& object, const Catalog& catalog,
                                      Warnings& warnings);

/// Takes what the specs of a Volcano Job and of a PodGroup have in common: the queue, the priority
/// class and the network topology.
void read_gang_spec(const Field& spec, const Classes& classes, Workload& workload,
                    Warnings& warnings);

/// Raises the sets' quorums, in order, until they add up to `pods`, which was written at `place`.
void share_out_quorum(std::span<PodSet* const> sets, Amount pods, const Field& place,
                      Warnings& warnings);

/// Adds the head and each group of workers, whose quorum is `minReplicas`.
void read_ray_cluster(const Object& object, const Classes& classes, Workload& workload,
                      Warnings& warnings);

/// The same for the job's own cluster, along with what submits the job.
void read_ray_job(const Object& object, const Classes& classes, Workload& workload,
                  Warnings& warnings);

}  // namespace rq::kube
