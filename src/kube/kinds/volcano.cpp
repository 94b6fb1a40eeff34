// The pods of a Volcano Job, with the defaults that Volcano's webhook gives it.
#include <fmt/core.h>

#include "kube/workloads.hpp"

namespace rq::kube {

void read_volcano_job(const Field& spec, WorkloadReader& reader) {
  // All the tasks mount the same claims.
  std::vector<VolumeUse> volumes;
  spec["volumes"].for_each_item([&](const Field& volume) {
    if (const Field name = volume["volumeClaimName"]) {
      volumes.push_back({fmt::format("{}/{}", reader.name_space, name.text())});
    } else {
      volume.warn(reader.doubts, "a volumeClaim that Volcano makes for the job is not modelled");
    }
  });

  Amount of_tasks = 0;
  spec.required("tasks").for_each_item([&](const Field& task) {
    const std::string name(task["name"].text());
    const Properties labels = {{"volcano.sh/job-name", reader.name},
                               {"volcano.sh/job-namespace", reader.name_space},
                               {"volcano.sh/task-spec", name}};
    PodSet& pods =
        reader.add(task.required("template"), task["replicas"].count(0), {labels, {}, volumes});
    pods.name = name;
    pods.pod.queueing.awaits_enqueue = true;
    pods.least = task["minAvailable"].count(pods.most);
    if (pods.least > pods.most) task["minAvailable"]->fail("'minAvailable' is above 'replicas'");
    of_tasks += pods.least;
  });
  read_gang_spec(spec, reader.catalog.classes, reader.workload);

  const Field quorum = spec["minAvailable"];
  if (quorum.count(0) == 0) return;
  // Volcano heeds the tasks' quorums only if the job's is large enough to hold them.
  if (of_tasks > quorum.count(0)) {
    for (PodSet& pods : reader.workload.sets) pods.least = 0;
  }
  share_out_quorum(reader.workload, quorum);
}

}  // namespace rq::kube
