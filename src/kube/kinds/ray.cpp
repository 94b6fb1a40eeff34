// The pods that KubeRay makes for a cluster, and for a job.
#include <algorithm>

#include "kube/unmodelled.hpp"
#include "kube/workloads.hpp"

namespace rq::kube {
namespace {

/// One of KubeRay's own.
Container ray_container(std::string_view cpu, std::string_view memory,
                        Container::Role role = Container::Role::kApp) {
  ResourceList request;
  request["cpu"] = Quantity::parse(cpu);
  request["memory"] = Quantity::parse(memory);
  return {request, request, role};
}

Container default_submitter() {
  return {ray_container("500m", "200Mi").requests, ray_container("1", "1Gi").limits};
}

Properties ray_labels(const WorkloadReader& reader, const std::string& type,
                      std::string_view group) {
  // The cluster of a job or a service has a suffix that is chosen at random.
  const bool is_named = reader.object.kind == "RayCluster";
  return {{"ray.io/is-ray-node", "yes"},
          {"ray.io/cluster", is_named ? reader.name : "of " + reader.name},
          {"ray.io/node-type", type},
          {"ray.io/group", std::string(group)},
          {"app.kubernetes.io/name", "kuberay"},
          {"app.kubernetes.io/created-by", "kuberay-operator"}};
}

/// A cluster has one head, and a job one submitter.
void make_the_only(std::string_view name, PodSet& pod) {
  pod.name = name;
  pod.ceiling = 1;
}

void add_workers(const Field& group, WorkloadReader& reader) {
  const std::string_view name = group["groupName"].text("workers");
  // A worker waits for the head in an init container.
  const Container waiting = ray_container("200m", "256Mi", Container::Role::kInit);
  PodSet& workers =
      reader.add(group.required("template"), 0, {ray_labels(reader, "worker", name), {waiting}});
  workers.name = name;
  const Amount fewest = group["minReplicas"].count(0);
  const Amount most = group["maxReplicas"].count(kUnbounded);
  if (fewest > most) group["minReplicas"]->fail("'minReplicas' is above 'maxReplicas'");
  if (group["suspend"].is_true()) return;
  workers.step = std::max<Amount>(group["numOfHosts"].count(1), 1);
  workers.least = fewest * workers.step;
  workers.most = std::clamp(group["replicas"].count(0), fewest, most) * workers.step;
  workers.ceiling = saturating_multiply(most, workers.step);
}

void add_cluster(const Field& cluster, std::vector<Container> beside_head, WorkloadReader& reader) {
  if (cluster["enableInTreeAutoscaling"].is_true()) {
    const Field resources = cluster["autoscalerOptions"]["resources"];
    beside_head.push_back(resources ? read_container(resources) : ray_container("500m", "512Mi"));
  }
  reader.workload.ray_cluster = cluster;
  make_the_only("head",
                reader.add(cluster.required("headGroupSpec").required("template"), 1,
                           {ray_labels(reader, "head", "headgroup"), std::move(beside_head)}));
  cluster["workerGroupSpecs"].for_each_item(
      [&](const Field& group) { add_workers(group, reader); });

  // KubeRay copies these into its PodGroup.
  const Field labels = reader.object.metadata()["labels"];
  const Field mode = labels["volcano.sh/network-topology-mode"];
  if (mode && mode.choice({"hard", "soft"}) == "hard") {
    reader.workload.network_topology = {mode,
                                        labels["volcano.sh/network-topology-highest-tier-allowed"]};
  }
}

}  // namespace

void read_ray_cluster(const Field& spec, WorkloadReader& reader) { add_cluster(spec, {}, reader); }

void read_ray_job(const Field& spec, WorkloadReader& reader) {
  const std::string_view mode =
      spec["submissionMode"].choice({"K8sJobMode", "SidecarMode", "HTTPMode", "InteractiveMode"});
  if (spec["clusterSelector"].has_content()) {
    warn_unmodelled(spec["clusterSelector"], "clusterSelector",
                    "the cluster that it names is taken to be running", reader.warnings);
  } else {
    add_cluster(spec.required("rayClusterSpec"),
                std::vector(mode == "SidecarMode" ? 1 : 0, default_submitter()), reader);
  }
  if (mode != "K8sJobMode") return;
  if (const Field pod = spec["submitterPodTemplate"]) {
    reader.add(pod, 1);
  } else {
    reader.workload.sets.push_back(
        read_pod_set(spec, reader.name_space, {{}, {default_submitter()}}, reader));
  }
  make_the_only("submitter", reader.workload.sets.back());
}

}  // namespace rq::kube
