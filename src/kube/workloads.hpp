// Reads the objects that make pods, with their quorums, queues and priorities. A kind is a line in
// the table of workloads.cpp, and a function that adds its sets of pods.
#pragma once

#include "kube/pod_set.hpp"

namespace rq::kube {

/// Volcano's hard `networkTopology`.
struct NetworkTopology {
  /// Absent if there is none.
  Field place = {};
  Field tier = {};
  Field tier_name = {};
};

/// One object that makes pods. Valid for as long as its Document is.
struct Workload {
  Field place;
  std::string_view kind = {};
  /// "NAMESPACE/NAME", with any `generateName` for a name; "" if it has neither.
  std::string name = {};
  std::vector<PodSet> sets = {};
  /// A Volcano Queue, a LocalQueue as "NAMESPACE/NAME", a queue file's queue, or "".
  std::string queue = {};
  /// Absent if neither it nor its pods name a priority.
  std::optional<Standing> standing = {};
  /// After which it is stopped; 0 for never.
  Time deadline = 0;
  NetworkTopology network_topology = {};
  bool is_plain_pod = false;
  /// Its queue finds the domains for its sets of pods.
  bool has_topology_flavor = false;
  /// Its pods need not run at the same time.
  bool runs_in_waves = false;
  /// The spec of its Ray cluster, if it has one.
  Field ray_cluster = {};
  Warnings warnings = {};
  Warnings doubts = {};
  /// Those that were made for it, and that its fields point into.
  std::vector<std::shared_ptr<const Document>> documents = {};
};

/// Kueue's annotation, on an object or a pod template, that names the label of a level.
inline Field required_topology_of(const Field& object) {
  return object["metadata"]["annotations"][kKueueRequiredTopology];
}

/// Nothing if the object makes no pods. One of a kind that may, and that we do not know, has no
/// sets and a doubt.
std::optional<Workload> read_workload(const Object& object, const Catalog& catalog,
                                      const Graph& graph);

/// What the function for a kind works with.
struct WorkloadReader : ReadContext {
  Workload& workload;
  /// The object, or one that it wraps.
  Object object;
  std::string name;
  std::string name_space;
  /// Where to look for the labels of queues, before the pod templates.
  std::vector<Field> metadata = {};

  /// Adds a set of `count` pods, all of which are needed.
  PodSet& add(const Field& pod_template, Amount count, Additions additions = {});
  /// The value of a key in the `labels` or `annotations` of the workload or of its pods.
  Field find(std::string_view map, std::string_view key) const;
  /// The name of its LocalQueue, which may be its namespace's default; or "".
  std::string_view local_queue() const;
  /// Adds the pods of an object that this one wraps. False if its kind is not in the table.
  bool read_wrapped(const Object& wrapped);
};

/// `parallelism`, but at most `completions`.
Amount pods_of_job(const Field& spec);

/// Takes what the specs of a Volcano Job and of a PodGroup have in common: the queue, the priority
/// class and the network topology.
void read_gang_spec(const Field& spec, const Classes& classes, Workload& workload);

/// Raises the sets' quorums, the smallest pods first, until they add up to `pods`, which was
/// written at `place`.
void share_out_quorum(std::vector<PodSet*> sets, Amount pods, const Field& place,
                      Warnings& warnings);
/// The same for all of a workload's sets.
void share_out_quorum(Workload& workload, const Field& quorum);

// In kube/kinds. Each takes the part of its object that the table names.
void read_pod(const Field& spec, WorkloadReader& reader);
void read_replica_set(const Field& spec, WorkloadReader& reader);
void read_stateful_set(const Field& spec, WorkloadReader& reader);
void read_daemon_set(const Field& spec, WorkloadReader& reader);
void read_job(const Field& spec, WorkloadReader& reader);
void read_volcano_job(const Field& spec, WorkloadReader& reader);
void read_ray_cluster(const Field& spec, WorkloadReader& reader);
void read_ray_job(const Field& spec, WorkloadReader& reader);
void read_job_set(const Field& spec, WorkloadReader& reader);
void read_train_job(const Field& spec, WorkloadReader& reader);
void read_leader_worker_set(const Field& spec, WorkloadReader& reader);
void read_kubeflow_job(const Field& spec, WorkloadReader& reader);
void read_app_wrapper(const Field& spec, WorkloadReader& reader);

}  // namespace rq::kube
