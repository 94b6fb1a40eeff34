#pragma once

#include <string>

// Kubernetes objects as one line of YAML each. Arguments are the members of a map, without braces.
namespace rq::test {

using Text = const std::string&;

inline std::string object(Text version, Text kind, Text metadata, Text rest) {
  return "--- {apiVersion: " + version + ", kind: " + kind + ", metadata: {" + metadata + "}, " +
         rest + "}\n";
}

inline std::string node(Text name, Text allocatable, Text labels = "", Text spec = "") {
  return object("v1", "Node", "name: " + name + ", labels: {" + labels + "}",
                "spec: {" + spec + "}, status: {allocatable: {" + allocatable + "}}");
}

/// Of a pod's spec.
inline std::string asking(Text limits) {
  return "containers: [{name: c, resources: {limits: {" + limits + "}}}]";
}

inline std::string pod(Text spec, Text metadata = "name: p", Text status = "") {
  return object("v1", "Pod", metadata, "spec: {" + spec + "}, status: {" + status + "}");
}

inline std::string of_pods(Text limits) { return "template: {spec: {" + asking(limits) + "}}"; }

inline std::string job(Text spec, Text metadata = "name: j") {
  return object("batch/v1", "Job", metadata, "spec: {" + spec + "}");
}

/// Of a RayCluster's spec, whose head takes one cpu.
inline std::string ray_groups(Text groups) {
  return "headGroupSpec: {" + of_pods("cpu: 1") + "}, workerGroupSpecs: [" + groups + "]";
}

inline std::string ray_cluster(Text spec, Text metadata = "name: r") {
  return object("ray.io/v1", "RayCluster", metadata, "spec: {" + spec + "}");
}

inline std::string workers(Text name, Text counts, Text limits) {
  return "{groupName: " + name + ", " + counts + ", " + of_pods(limits) + "}";
}

inline std::string priority_class(Text name, Text rest) {
  return object("scheduling.k8s.io/v1", "PriorityClass", "name: " + name, rest);
}

inline std::string volcano(Text kind, Text name, Text spec) {
  return object("scheduling.volcano.sh/v1beta1", kind, "name: " + name, "spec: {" + spec + "}");
}

inline std::string kueue(Text kind, Text name, Text spec) {
  return object("kueue.x-k8s.io/v1beta2", kind, "name: " + name, "spec: {" + spec + "}");
}

/// With a LocalQueue "to-NAME" and the flavor "f".
inline std::string cluster_queue(Text name, Text cpu_quota, Text spec = "namespaceSelector: {}") {
  return kueue("ClusterQueue", name,
               "resourceGroups: [{coveredResources: [cpu], flavors: [{name: f, resources: "
               "[{name: cpu, " +
                   cpu_quota + "}]}]}], " + spec) +
         kueue("LocalQueue", "to-" + name, "clusterQueue: " + name);
}

}  // namespace rq::test
