#include "kube/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

void read_pod(const Object& pod, const Classes& classes, Workload& workload, Warnings& warnings) {
  workload.sets.push_back(read_pod_set(pod.root, classes, warnings));
  workload.is_plain_pod = true;
}

/// No gang: each pod starts when there is room for it.
void read_replicas(const Object& object, const Classes& classes, Workload& workload,
                   Warnings& warnings) {
  PodSet pods = read_pod_set(object.spec().required("template"), classes, warnings);
  pods.most = object.spec()["replicas"].count(1);
  pods.least = std::min<Amount>(pods.most, 1);
  workload.sets.push_back(std::move(pods));
}

void read_job(const Object& job, const Classes& classes, Workload& workload, Warnings& warnings) {
  const Field spec = job.spec();
  PodSet pods = read_pod_set(spec.required("template"), classes, warnings);
  pods.most = std::min(spec["parallelism"].count(1), spec["completions"].count(kUnbounded));
  const Field quorum = job.metadata()["annotations"]["kueue.x-k8s.io/job-min-parallelism"];
  pods.least = std::min(pods.most, quorum.count(kUnbounded));
  workload.sets.push_back(std::move(pods));
}

void read_volcano_job(const Object& job, const Classes& classes, Workload& workload,
                      Warnings& warnings) {
  const Field quorum = job.spec()["minAvailable"];
  const bool has_quorum = quorum.count(0) > 0;
  Amount of_tasks = 0;
  job.spec().required("tasks").for_each_item([&](const Field& task) {
    PodSet pods = read_pod_set(task.required("template"), classes, warnings);
    pods.name = task["name"].text();
    pods.most = task["replicas"].count(0);
    pods.least = task["minAvailable"].count(has_quorum ? 0 : pods.most);
    if (pods.least > pods.most) task["minAvailable"]->fail("'minAvailable' is above 'replicas'");
    of_tasks += pods.least;
    workload.sets.push_back(std::move(pods));
  });
  read_gang_spec(job.spec(), classes, workload, warnings);
  if (!has_quorum) return;

  std::vector<PodSet*> sets;
  for (PodSet& pods : workload.sets) {
    // Volcano heeds the tasks' quorums only if the job's is large enough to hold them.
    if (of_tasks > quorum.count(0)) pods.least = 0;
    sets.push_back(&pods);
  }
  share_out_quorum(sets, quorum.count(0), quorum, warnings);
}

struct WorkloadKind {
  std::string_view group;
  std::string_view kind;
  void (*read)(const Object&, const Classes&, Workload&, Warnings&);
};

constexpr WorkloadKind kKinds[] = {
    {"", "Pod", read_pod},
    {"apps", "Deployment", read_replicas},
    {"apps", "ReplicaSet", read_replicas},
    {"apps", "StatefulSet", read_replicas},
    {"batch", "Job", read_job},
    {"batch.volcano.sh", "Job", read_volcano_job},
    {"ray.io", "RayCluster", read_ray_cluster},
    {"ray.io", "RayJob", read_ray_job},
};

/// Labels may be on the object or on the template of its pods.
Field find_in_metadata(const Object& object, const Workload& workload, std::string_view map,
                       std::string_view key) {
  Field found = object.metadata()[map][key];
  for (const PodSet& pods : workload.sets) {
    found = found.otherwise(pods.place["metadata"][map][key]);
  }
  return found.text().empty() ? Field() : found;
}

/// A Kueue flavor narrows down the nodes of each pod that asks for a resource of its group.
void apply_flavors(const Catalog& catalog, Workload& workload, Warnings& warnings) {
  const ClusterQueue* const queue = catalog.behind(workload.queue);
  if (queue == nullptr) return;
  for (const ResourceGroup& group : queue->groups) {
    const auto flavor = catalog.flavors.find(group.flavor);
    if (flavor == catalog.flavors.end()) continue;
    const auto is_covered = [&](const ResourceList::Item& item) {
      return item.quantity > Quantity() && group.nominal.find(item.name) != nullptr;
    };
    for (PodSet& pods : workload.sets) {
      if (std::ranges::none_of(pods.request.items(), is_covered)) continue;
      pods.rules.add(flavor->second.rules);
      for (const Taint& taint : flavor->second.taints) {
        if (tolerates(pods.rules.tolerations, taint)) continue;
        pods.rules.veto =
            fmt::format("ruled out by the taint {} of the flavor {}", taint.key, group.flavor);
        pods.place.warn(
            warnings, fmt::format("this pod fits nowhere, since it does not tolerate the taint {} "
                                  "of its queue's flavor {}",
                                  quote_briefly(taint.key), quote_briefly(group.flavor)));
      }
    }
  }
}

constexpr std::string_view kKueueLabel = "kueue.x-k8s.io/queue-name";

void read_queue_and_priority(const Object& object, const Catalog& catalog, Workload& workload,
                             Warnings& warnings) {
  const Classes& classes = catalog.classes;
  const auto label = [&](std::string_view key) {
    return find_in_metadata(object, workload, "labels", key);
  };
  const Field of_volcano = label("volcano.sh/queue-name")
                               .otherwise(find_in_metadata(object, workload, "annotations",
                                                           "scheduling.volcano.sh/queue-name"));
  if (const Field of_kueue = label(kKueueLabel)) {
    // Where there is no LocalQueue, the name may be that of a queue in a queue file.
    workload.queue = catalog.local_queues.empty() ? "" : object.name_space() + '/';
    workload.queue += of_kueue.text();
  } else if (workload.queue.empty()) {
    workload.queue = of_volcano.text();
  }

  if (const Field of_workload = label("kueue.x-k8s.io/priority-class")) {
    workload.standing = classes.workload_priority_class(of_workload, warnings);
  } else if (const Field of_ray = label("ray.io/priority-class-name")) {
    workload.standing = classes.priority_class(of_ray, warnings);
  }
  for (const PodSet& pods : workload.sets) {
    if (!workload.standing) workload.standing = pods.standing;
  }
}

void name_sets(const Object& object, Workload& workload) {
  std::string_view name = object.metadata()["name"].text(object.metadata()["generateName"].text());
  if (name.ends_with('-')) name.remove_suffix(1);
  for (PodSet& pods : workload.sets) {
    if (pods.name.empty()) pods.name = name.empty() ? "pod" : name;
  }
}

void warn_of_other_starts(const Object& object, const Workload& workload, Warnings& warnings) {
  const bool is_of_kueue =
      static_cast<bool>(find_in_metadata(object, workload, "labels", kKueueLabel));
  // Kueue's jobs are suspended until it admits them.
  for (const Field& spec : {object.spec(), workload.ray_cluster}) {
    if (!spec["suspend"].is_true() || is_of_kueue) continue;
    warn_unmodelled(spec["suspend"], "suspend", "the answer is for when it is resumed", warnings);
  }
  const bool waits_for_all =
      is_of_kueue ||
      (!workload.queue.empty() && !workload.ray_cluster["enableInTreeAutoscaling"].is_true());
  const auto is_elastic = [](const PodSet& pods) { return pods.least < pods.most; };
  if (workload.ray_cluster && waits_for_all && std::ranges::any_of(workload.sets, is_elastic)) {
    workload.ray_cluster["workerGroupSpecs"].warn(
        warnings, fmt::format("minReplicas is the quorum here, but {} waits for all the replicas",
                              is_of_kueue ? "Kueue" : "Volcano"));
  }
}

Time deadline_of(const Object& object) {
  const Time own = object.spec()["activeDeadlineSeconds"].count(kUnbounded);
  const Time of_kueue =
      object.metadata()["labels"]["kueue.x-k8s.io/max-exec-time-seconds"].count(kUnbounded);
  const Time deadline = std::min(own, of_kueue);
  return deadline == kUnbounded ? 0 : deadline;
}

}  // namespace

std::optional<Workload> read_workload(const Object& object, const Catalog& catalog,
                                      Warnings& warnings) {
  const auto* const kind = std::ranges::find_if(
      kKinds, [&](const WorkloadKind& k) { return object.is(k.group, k.kind); });
  if (kind == std::end(kKinds)) return std::nullopt;

  const Field spec = object.root.required("spec");
  Workload workload{.place = object.root, .deadline = deadline_of(object)};
  kind->read(object, catalog.classes, workload, warnings);
  name_sets(object, workload);
  read_queue_and_priority(object, catalog, workload, warnings);
  apply_flavors(catalog, workload, warnings);

  warn_of_unmodelled_in_workload(spec, warnings);
  warn_of_other_starts(object, workload, warnings);
  return workload;
}

void read_gang_spec(const Field& spec, const Classes& classes, Workload& workload,
                    Warnings& warnings) {
  if (spec["queue"]) workload.queue = spec["queue"].text();
  if (!spec["priorityClassName"].text().empty()) {
    workload.standing = classes.priority_class(spec["priorityClassName"], warnings);
  }
  const Field topology = spec["networkTopology"];
  if (topology && topology["mode"].choice({"hard", "soft"}) == "hard") {
    workload.network_topology = topology;
  }
  warn_of_unmodelled_in_gang(spec, warnings);
}

void share_out_quorum(std::span<PodSet* const> sets, Amount pods, const Field& place,
                      Warnings& warnings) {
  Amount missing = pods;
  Amount spare = 0;
  std::size_t sets_with_spare = 0;
  for (const PodSet* set : sets) {
    missing -= set->least;
    spare += set->most - set->least;
    sets_with_spare += set->most > set->least ? 1 : 0;
  }
  if (missing > spare) {
    place.warn(warnings,
               fmt::format("the gang needs {} pods to start, but this file makes only {}; "
                           "the answer is for those",
                           pods, pods - missing + spare));
  } else if (missing > 0 && missing < spare && sets_with_spare > 1) {
    warn_unmodelled(place, "a quorum that any mix of pods can meet",
                    "the pods written first must meet it", warnings);
  }
  for (PodSet* set : sets) {
    const Amount more = std::clamp<Amount>(missing, 0, set->most - set->least);
    set->least += more;
    missing -= more;
  }
}

}  // namespace rq::kube
