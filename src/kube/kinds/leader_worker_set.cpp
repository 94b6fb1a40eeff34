// The pods of a LeaderWorkerSet: replicas of a group, of which one is its quorum.
#include <algorithm>

#include "kube/workloads.hpp"

namespace rq::kube {

void read_leader_worker_set(const Field& spec, WorkloadReader& reader) {
  const Field group = spec.required("leaderWorkerTemplate");
  const Amount replicas = spec["replicas"].count(1);
  const Amount size = group["size"].count(1);
  if (size == 0) group["size"]->fail_expecting("at least 1");
  Additions additions{{{"leaderworkerset.sigs.k8s.io/name", reader.name}}};
  group["volumeClaimTemplates"].for_each_item([&](const Field& pattern) {
    additions.volumes.push_back({"", VolumeClaim::read(pattern)});
  });

  const auto add = [&](const Field& pod, Amount in_each, const char* name) {
    PodSet& pods = reader.add(pod, replicas * in_each, additions);
    pods.name = name;
    pods.step = std::max<Amount>(in_each, 1);
    pods.least = std::min(pods.most, in_each);
  };
  const Field leader = group["leaderTemplate"];
  if (leader) add(leader, 1, "leader");
  add(group.required("workerTemplate"), leader ? size - 1 : size, "worker");
}

}  // namespace rq::kube
