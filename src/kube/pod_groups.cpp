#include "kube/pod_groups.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

Field quorum_of(const Object& group) {
  return group.spec()["minMember"].otherwise(group.spec()["schedulingPolicy"]["gang"]["minCount"]);
}

/// The name of its PodGroup.
Field pod_group_of(const PodSet& pods) {
  const Field metadata = pods.place["metadata"];
  return metadata["annotations"][kVolcanoGroupAnnotation].otherwise(
      metadata["labels"][kPodGroupLabel]);
}

std::string_view task_of(const PodSet& pods) {
  return pods.place["metadata"]["annotations"]["volcano.sh/task-spec"].text();
}

/// Kueue's groups have no object: each pod tells the size.
Field kueue_group_of(const PodSet& pods) {
  return pods.place["metadata"]["labels"][kKueueGroupLabel];
}

std::string likeness_of(const Workload& pod) {
  const PodSet& pods = pod.sets.front();
  const Standing standing = pod.standing.value_or(Standing());
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", pods.pod.key(), task_of(pods),
                     pod_group_of(pods).text(), kueue_group_of(pods).text(),
                     required_topology_of(pods.place).text(), pod.queue, standing.priority,
                     standing.may_preempt, pod.deadline);
}

/// One slot with a count is much quicker to place than as many slots side by side.
void merge_plain_pods(std::vector<Workload>& workloads, Merge merge) {
  if (workloads.size() < 2) return;
  std::vector<Workload> merged;
  std::map<std::string, std::size_t> by_likeness;
  for (Workload& workload : workloads) {
    const auto is_in_a_gang = [](const PodSet& pods) {
      return pod_group_of(pods) || kueue_group_of(pods);
    };
    if (workload.is_plain_pod && (merge == Merge::kAll || is_in_a_gang(workload.sets.front()))) {
      const auto [earlier, is_new] = by_likeness.try_emplace(likeness_of(workload), merged.size());
      if (!is_new) {
        PodSet& pods = merged[earlier->second].sets.front();
        pods.least = ++pods.most;
        std::ranges::move(workload.warnings, std::back_inserter(merged[earlier->second].warnings));
        std::ranges::move(workload.doubts, std::back_inserter(merged[earlier->second].doubts));
        continue;
      }
    }
    merged.push_back(std::move(workload));
  }
  workloads = std::move(merged);
}

/// The sets that name one gang, and the workloads that they belong to.
struct Members {
  std::vector<PodSet*> sets;
  std::vector<Workload*> workloads;
};

/// By "NAMESPACE/NAME".
ByName<Members> members_by(Field (*name_of)(const PodSet&), std::vector<Workload>& workloads) {
  ByName<Members> gangs;
  for (Workload& workload : workloads) {
    for (PodSet& pods : workload.sets) {
      if (!name_of(pods)) continue;
      Members& members = gangs[fmt::format("{}/{}", pods.pod.name_space, name_of(pods).text())];
      members.sets.push_back(&pods);
      members.workloads.push_back(&workload);
    }
  }
  return gangs;
}

void set_quorums(const Object& group, const std::vector<PodSet*>& sets, Warnings& warnings) {
  for (PodSet* pods : sets) pods->least = 0;
  const Field by_task = group.spec()["minTaskMember"];
  for (const auto& task : by_task.strings()) {
    std::vector<PodSet*> of_task;
    for (PodSet* pods : sets) {
      if (task_of(*pods) == task.first) of_task.push_back(pods);
    }
    share_out_quorum(of_task, by_task[task.first].count(0), by_task, warnings);
  }
  const Field quorum = quorum_of(group);
  share_out_quorum(sets, quorum.count(1), quorum.otherwise(group.root), warnings);
}

}  // namespace

bool is_pod_group(const Object& object) {
  return object.is("scheduling.volcano.sh", "PodGroup") ||
         object.is("scheduling.x-k8s.io", "PodGroup") || object.is("scheduling.k8s.io", "PodGroup");
}

void form_gangs(std::vector<Workload>& workloads, std::span<const Object> groups,
                const Classes& classes, Merge merge, Warnings& warnings) {
  merge_plain_pods(workloads, merge);
  ByName<Members> gangs = members_by(pod_group_of, workloads);
  for (const Object& group : groups) {
    const auto gang = gangs.extract(group.full_name());
    if (!gang) {
      group.root.warn(warnings, "no pod in the file names this PodGroup, so it is ignored");
      continue;
    }
    for (Workload* member : gang.mapped().workloads) {
      read_gang_spec(group.spec(), classes, *member);
      if (merge == Merge::kAll || member == gang.mapped().workloads.front()) continue;
      doubt_unmodelled(member->network_topology.place,
                       "in `check`, a networkTopology that spans workloads", member->doubts);
    }
    set_quorums(group, gang.mapped().sets, warnings);
    warn_unmodelled(group.spec()["minResources"], "minResources beside the group's pods",
                    "their own requests count", warnings);
  }
  for (const auto& gang : gangs) {
    const Field name = pod_group_of(*gang.second.sets.front());
    name.warn(
        warnings,
        fmt::format("the PodGroup {} is not in this file, so its quorum and queue are unknown",
                    quote_briefly(name.text())));
  }
  for (const auto& gang : members_by(kueue_group_of, workloads)) {
    const Field metadata = gang.second.sets.front()->place["metadata"];
    if (const Field size = metadata["annotations"][kGangSizeAnnotation]) {
      share_out_quorum(gang.second.sets, size.count(0), size, warnings);
    }
  }
}

ResourceList totals_of(const Object& group) {
  ResourceList totals;
  const ResourceList written = ResourceList::read(group.spec()["minResources"]);
  for (const auto& [resource, quantity] : written.items()) {
    // Volcano also writes them under the names that a ResourceQuota has for them.
    const bool is_for_a_quota = resource.starts_with("requests.") ||
                                resource.starts_with("limits.") || resource.starts_with("count/");
    if (!is_for_a_quota) totals[resource] = quantity;
  }
  totals[kPodsType] = Quantity::of(std::max<Amount>(quorum_of(group).count(1), 1));
  return totals;
}

}  // namespace rq::kube
