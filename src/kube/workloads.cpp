#include "kube/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/split.hpp"
#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

/// A set's count may be the product of two fields, and the sum of all sets must not overflow.
constexpr Amount kMostPodsOfASet = 1'000'000'000'000;

struct WorkloadKind {
  std::string_view group;
  std::string_view kind;
  void (*read)(const Field& spec, WorkloadReader& reader);
  /// The way from the object to what `read` takes.
  std::string_view path = "spec";
};

constexpr WorkloadKind kKinds[] = {
    {"", "Pod", read_pod},
    {"", "ReplicationController", read_replica_set},
    {"apps", "Deployment", read_replica_set},
    {"apps", "ReplicaSet", read_replica_set},
    {"apps", "StatefulSet", read_stateful_set},
    {"apps", "DaemonSet", read_daemon_set},
    {"batch", "Job", read_job},
    {"batch", "CronJob", read_job, "spec.jobTemplate.spec"},
    {"batch.volcano.sh", "Job", read_volcano_job},
    {"batch.volcano.sh", "CronJob", read_volcano_job, "spec.jobTemplate.spec"},
    {"ray.io", "RayCluster", read_ray_cluster},
    {"ray.io", "RayService", read_ray_cluster, "spec.rayClusterConfig"},
    {"ray.io", "RayJob", read_ray_job},
    {"ray.io", "RayCronJob", read_ray_job, "spec.jobTemplate"},
    {"jobset.x-k8s.io", "JobSet", read_job_set},
    {"leaderworkerset.x-k8s.io", "LeaderWorkerSet", read_leader_worker_set},
    {"trainer.kubeflow.org", "TrainJob", read_train_job},
    {"kubeflow.org", "PyTorchJob", read_kubeflow_job},
    {"kubeflow.org", "TFJob", read_kubeflow_job},
    {"kubeflow.org", "MPIJob", read_kubeflow_job},
    {"kubeflow.org", "JAXJob", read_kubeflow_job},
    {"kubeflow.org", "XGBoostJob", read_kubeflow_job},
    {"kubeflow.org", "PaddleJob", read_kubeflow_job},
    {"workload.codeflare.dev", "AppWrapper", read_app_wrapper},
    {"mcad.ibm.com", "AppWrapper", read_app_wrapper},
};

/// Null if it is not in the table.
const WorkloadKind* kind_of(const Object& object) {
  const auto* const found = std::ranges::find_if(
      kKinds, [&](const WorkloadKind& k) { return object.is(k.group, k.kind); });
  return found == std::end(kKinds) ? nullptr : found;
}

std::string name_of(const Object& object) {
  std::string_view name = object.metadata()["name"].text(object.metadata()["generateName"].text());
  if (name.ends_with('-')) name.remove_suffix(1);
  return std::string(name);
}

/// Returns the spec that it read.
Field read_sets(const WorkloadKind& kind, WorkloadReader& reader) {
  Field spec = reader.object.root;
  for (std::string_view path = kind.path; !path.empty();) {
    if (const Field metadata = spec["metadata"]) reader.metadata.push_back(metadata);
    spec = spec.required(take_until(path, '.'));
  }
  note_unmodelled_annotations(reader.object.metadata(), reader.doubts);
  const std::size_t first = reader.workload.sets.size();
  kind.read(spec, reader);
  for (PodSet& pods : std::span(reader.workload.sets).subspan(first)) {
    if (pods.name.empty()) pods.name = reader.name.empty() ? "pod" : reader.name;
    if (pods.most > kMostPodsOfASet) {
      pods.place->fail(fmt::format("a template can make at most {} pods", kMostPodsOfASet));
    }
  }
  return spec;
}

/// Where a resource group has only one flavor, its nodes are known before admission.
void apply_sole_flavors(const kueue::Objects& objects, const kueue::ClusterQueue& queue,
                        Workload& workload) {
  for (const kueue::ResourceGroup& group : queue.groups) {
    const std::string& name = group.flavors.front().name;
    const kueue::ResourceFlavor* const flavor = find_named(objects.flavors, name);
    if (group.flavors.size() > 1 || flavor == nullptr) continue;
    const auto is_covered = [&](const Units& units) {
      return std::ranges::count(group.types, units.type) > 0;
    };
    for (PodSet& pods : workload.sets) {
      if (std::ranges::none_of(to_units(pods.pod.request), is_covered)) continue;
      pods.pod.rules.add(flavor->rules);
      for (const Taint& taint : flavor->taints) {
        if (tolerates(pods.pod.rules.tolerations, taint)) continue;
        pods.pod.rules.veto =
            fmt::format("ruled out by the taint {} of the flavor {}", taint.key, name);
        pods.place.warn(
            workload.warnings,
            fmt::format("this pod fits nowhere, since it does not tolerate the taint {} "
                        "of its queue's flavor {}",
                        quote_briefly(taint.key), quote_briefly(name)));
      }
    }
  }
}

/// Kueue admits all the pods or none, but for a Job that allows fewer, and for the kinds of which
/// it makes a Workload for each replica.
void form_kueue_workload(const WorkloadReader& reader) {
  Workload& workload = reader.workload;
  const bool has_replicas = workload.kind == "Deployment" || workload.kind == "LeaderWorkerSet";
  const bool may_shrink = has_replicas || reader.find("annotations", kKueueMinParallelism);
  for (PodSet& pods : workload.sets) {
    if (!may_shrink) pods.floor = std::exchange(pods.least, pods.most);
    if (!may_shrink) pods.own_quorum.reset();
    if (const Field level = required_topology_of(workload.place)) {
      QueueFacts& facts = pods.pod.queueing;
      facts.topology = QueueFacts::Topology::kHard;
      facts.level = level.text();
      facts.set_group = "all";
    }
  }
  if (has_replicas && std::ranges::any_of(workload.sets, [](const PodSet& pods) {
        return pods.least < pods.most;
      })) {
    warn_unmodelled(workload.place, "a Workload for each replica",
                    "they are admitted together, and those that are left over do not wait",
                    workload.warnings);
  }
  const kueue::Objects& objects = reader.catalog.kueue;
  if (const kueue::ClusterQueue* const queue = objects.behind(workload.queue)) {
    apply_sole_flavors(objects, *queue, workload);
    workload.has_topology_flavor = objects.count_topologies(*queue).first > 0;
  }
}

Field volcano_queue_of(const WorkloadReader& reader) {
  return reader.find("labels", kVolcanoQueueLabel)
      .otherwise(reader.find("annotations", kVolcanoQueueAnnotation));
}

void read_queue_and_priority(const WorkloadReader& reader) {
  Workload& workload = reader.workload;
  const Classes& classes = reader.catalog.classes;
  const auto label = [&](std::string_view key) { return reader.find("labels", key); };
  if (const std::string_view local = reader.local_queue(); !local.empty()) {
    // Where there is no LocalQueue, the name may be that of a queue in a queue file.
    workload.queue = reader.catalog.kueue.local_queues.empty() ? "" : reader.name_space + '/';
    workload.queue += local;
  } else if (workload.queue.empty()) {
    workload.queue = volcano_queue_of(reader).text();
  }

  if (const Field of_workload = label(kKueuePriorityLabel)) {
    workload.standing = classes.workload_priority_class(of_workload, reader.warnings);
  } else if (const Field of_ray = label("ray.io/priority-class-name")) {
    workload.standing = classes.priority_class(of_ray, reader.warnings);
  }
  for (const PodSet& pods : workload.sets) {
    if (!workload.standing) workload.standing = pods.standing;
  }
}

void warn_of_other_starts(const Field& own_spec, const WorkloadReader& reader) {
  const Workload& workload = reader.workload;
  Warnings& warnings = reader.warnings;
  const bool is_of_kueue = !reader.local_queue().empty();
  // Kueue's jobs are suspended until it admits them.
  for (const Field& spec :
       {reader.object.spec(), own_spec, own_spec["runPolicy"], workload.ray_cluster}) {
    if (!spec["suspend"].is_true() || is_of_kueue) continue;
    warn_unmodelled(spec["suspend"], "suspend", "the answer is for when it is resumed", warnings);
  }
}

/// Volcano counts pods as they are made. Without an autoscaler, KubeRay's PodGroup has all the
/// replicas as its quorum.
void form_volcano_gang(Workload& workload) {
  for (PodSet& pods : workload.sets) pods.pod.queueing.declared.reset();
  if (!workload.ray_cluster || workload.ray_cluster["enableInTreeAutoscaling"].is_true()) return;
  for (PodSet& pods : workload.sets) pods.floor = std::exchange(pods.least, pods.most);
}

Time deadline_of(const Object& object, const Field& spec) {
  const Time own = spec["runPolicy"].otherwise(spec)["activeDeadlineSeconds"].count(kUnbounded);
  const Time of_kueue =
      object.metadata()["labels"]["kueue.x-k8s.io/max-exec-time-seconds"].count(kUnbounded);
  const Time deadline = std::min(own, of_kueue);
  return deadline == kUnbounded ? 0 : deadline;
}

/// Whether a pod of the first fits wherever one of the second does.
bool is_no_harder(const PodSet& a, const PodSet& b) {
  return !a.pod.has_own_rules() && a.pod.rules.filter()->key() == b.pod.rules.filter()->key() &&
         a.pod.request.is_within(b.pod.request);
}

}  // namespace

PodSet& WorkloadReader::add(const Field& pod_template, Amount count, Additions additions) {
  const Field spec = pod_template.required("spec");
  if (!spec.required("containers").has_content()) spec->fail("a pod needs a container");
  PodSet& pods = workload.sets.emplace_back(
      read_pod_set(pod_template, name_space, std::move(additions), *this));
  pods.least = pods.most = count;
  return pods;
}

Field WorkloadReader::find(std::string_view map, std::string_view key) const {
  Field found;
  for (const Field& own : metadata) found = found.otherwise(own[map][key]);
  for (const PodSet& pods : workload.sets) {
    found = found.otherwise(pods.place["metadata"][map][key]);
  }
  return found.text().empty() ? Field() : found;
}

std::string_view WorkloadReader::local_queue() const {
  if (const Field label = find("labels", kKueueQueueLabel)) return label.text();
  const std::string_view kind = workload.kind;
  const bool is_managed = object.group != "batch.volcano.sh" && kind != "DaemonSet" &&
                          !kind.starts_with("Replica") && !volcano_queue_of(*this);
  return is_managed && catalog.kueue.local_queues.contains(name_space + "/default") ? "default"
                                                                                    : "";
}

bool WorkloadReader::read_wrapped(const Object& wrapped) {
  const WorkloadKind* const kind = kind_of(wrapped);
  if (kind == nullptr) return false;
  WorkloadReader inner{*this, workload, wrapped, name_of(wrapped), name_space, metadata};
  read_sets(*kind, inner);
  return true;
}

std::optional<Workload> read_workload(const Object& object, const Catalog& catalog,
                                      const Graph& graph) {
  const WorkloadKind* const kind = kind_of(object);
  if (kind == nullptr && !may_make_pods(object)) return std::nullopt;
  Workload workload{object.root, object.kind};
  WorkloadReader reader{{catalog, graph, workload.warnings, workload.doubts},
                        workload,
                        object,
                        name_of(object),
                        object.name_space()};
  if (!reader.name.empty()) workload.name = reader.name_space + '/' + reader.name;
  if (kind == nullptr) {
    doubt_unknown_kind(object, workload.doubts);
    return workload;
  }

  const Field spec = read_sets(*kind, reader);
  workload.deadline = deadline_of(object, spec);
  read_queue_and_priority(reader);
  if (!reader.local_queue().empty()) {
    form_kueue_workload(reader);
  } else if (volcano_queue_of(reader)) {
    form_volcano_gang(workload);
  }
  warn_of_other_starts(spec, reader);
  return workload;
}

void read_gang_spec(const Field& spec, const Classes& classes, Workload& workload) {
  if (spec["queue"]) workload.queue = spec["queue"].text();
  if (!spec["priorityClassName"].text().empty()) {
    workload.standing = classes.priority_class(spec["priorityClassName"], workload.warnings);
  }
  const Field topology = spec["networkTopology"];
  if (topology && topology["mode"].choice({"hard", "soft"}) == "hard") {
    workload.network_topology = {topology, topology["highestTierAllowed"],
                                 topology["highestTierName"]};
  }
  note_unmodelled_in_gang(spec, workload.warnings, workload.doubts);
}

void share_out_quorum(std::vector<PodSet*> sets, Amount pods, const Field& place,
                      Warnings& warnings) {
  Amount missing = pods;
  Amount spare = 0;
  for (const PodSet* set : sets) {
    missing -= set->least;
    spare += set->most - set->least;
  }
  if (missing > spare) {
    place.warn(warnings,
               fmt::format("the gang needs {} pods to start, but this file makes only {}; "
                           "the answer is for those",
                           pods, pods - missing + spare));
  }
  std::erase_if(sets, [](const PodSet* set) { return set->most == set->least; });
  std::ranges::stable_sort(sets, {}, [](const PodSet* set) {
    ResourceList request = set->pod.request;
    return std::tuple(request.items().size(), Quantity(request["cpu"]),
                      Quantity(request["memory"]));
  });
  // If each set is no harder than the next, then no other mix fits where this one does not.
  const auto is_harder = [](const PodSet* a, const PodSet* b) { return !is_no_harder(*a, *b); };
  const bool others_may_do =
      missing > 0 && missing < spare && std::ranges::adjacent_find(sets, is_harder) != sets.end();
  for (PodSet* set : sets) {
    if (others_may_do) set->own_quorum = set->least;
    const Amount more = std::clamp<Amount>(missing, 0, set->most - set->least);
    set->least += more;
    missing -= more;
  }
}

void share_out_quorum(Workload& workload, const Field& quorum) {
  std::vector<PodSet*> sets;
  sets.reserve(workload.sets.size());
  for (PodSet& pods : workload.sets) sets.push_back(&pods);
  share_out_quorum(std::move(sets), quorum.count(0), quorum, workload.warnings);
}

}  // namespace rq::kube
