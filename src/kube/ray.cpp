// The pods that KubeRay makes for a RayCluster or a RayJob.
#include "kube/workloads.hpp"

#include <algorithm>

#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

/// What KubeRay asks for its own containers, unless it is told otherwise.
ResourceList half_a_cpu_and(std::string_view memory) {
  ResourceList request;
  request["cpu"] = Quantity::parse("500m");
  request["memory"] = Quantity::parse(memory);
  return request;
}

ResourceList default_submitter() { return half_a_cpu_and("200Mi"); }

ResourceList autoscaler_of(const Field& cluster) {
  if (!cluster["enableInTreeAutoscaling"].is_true()) return {};
  const Field resources = cluster["autoscalerOptions"]["resources"];
  return resources ? container_request(resources) : half_a_cpu_and("512Mi");
}

/// A cluster has one head, and a job one submitter.
PodSet the_only(std::string_view name, PodSet pod) {
  pod.name = name;
  pod.ceiling = 1;
  return pod;
}

PodSet read_workers(const Field& group, const Classes& classes, Warnings& warnings) {
  PodSet workers = read_pod_set(group.required("template"), classes, warnings);
  workers.name = group["groupName"].text("workers");
  const Amount fewest = group["minReplicas"].count(0);
  const Amount most = group["maxReplicas"].count(kUnbounded);
  if (fewest > most) group["minReplicas"]->fail("'minReplicas' is above 'maxReplicas'");
  workers.step = std::max<Amount>(group["numOfHosts"].count(1), 1);
  workers.least = fewest * workers.step;
  workers.most = std::clamp(group["replicas"].count(0), fewest, most) * workers.step;
  workers.ceiling = saturating_multiply(most, workers.step);
  if (group["suspend"].is_true()) workers.least = workers.most = 0;
  return workers;
}

void add_cluster(const Field& cluster, ResourceList added_to_head, const Classes& classes,
                 Workload& workload, Warnings& warnings) {
  added_to_head.add(autoscaler_of(cluster));
  workload.ray_cluster = cluster;
  const Field head = cluster.required("headGroupSpec").required("template");
  workload.sets.push_back(the_only("head", read_pod_set(head, classes, warnings, added_to_head)));
  cluster["workerGroupSpecs"].for_each_item(
      [&](const Field& group) { workload.sets.push_back(read_workers(group, classes, warnings)); });
}

PodSet read_submitter(const Field& spec, const Classes& classes, Warnings& warnings) {
  if (const Field pod = spec["submitterPodTemplate"]) return read_pod_set(pod, classes, warnings);
  PodSet submitter{.place = spec, .request = default_submitter()};
  submitter.request[kPodsType] = Quantity::of(1);
  return submitter;
}

}  // namespace

void read_ray_cluster(const Object& object, const Classes& classes, Workload& workload,
                      Warnings& warnings) {
  add_cluster(object.spec(), {}, classes, workload, warnings);
}

void read_ray_job(const Object& object, const Classes& classes, Workload& workload,
                  Warnings& warnings) {
  const Field spec = object.spec();
  const std::string_view mode =
      spec["submissionMode"].choice({"K8sJobMode", "SidecarMode", "HTTPMode", "InteractiveMode"});
  if (spec["clusterSelector"].has_content()) {
    warn_unmodelled(spec["clusterSelector"], "clusterSelector",
                    "the cluster that it names is taken to be running", warnings);
  } else {
    add_cluster(spec.required("rayClusterSpec"),
                mode == "SidecarMode" ? default_submitter() : ResourceList(), classes, workload,
                warnings);
  }
  if (mode != "K8sJobMode") return;
  workload.sets.push_back(the_only("submitter", read_submitter(spec, classes, warnings)));
}

}  // namespace rq::kube
