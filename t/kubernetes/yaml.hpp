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

/// Of a pod template with the label `app`.
inline std::string of_app(Text app, Text spec) {
  return "template: {metadata: {labels: {app: " + app + "}}, spec: {" + spec + "}}";
}

inline std::string deployment(Text app, int replicas, Text spec) {
  return object("apps/v1", "Deployment", "name: " + app,
                "spec: {replicas: " + std::to_string(replicas) + ", " + of_app(app, spec) + "}");
}

inline std::string app_pod(Text app, Text spec, Text metadata = "name: p") {
  return pod(spec, metadata + ", labels: {app: " + app + "}");
}

/// The members of a selector and a topology key, for a term or a constraint.
inline std::string app_by(Text app, Text label) {
  return "labelSelector: {matchLabels: {app: " + app + "}}, topologyKey: " + label;
}

/// These are parts of a pod's spec, each with a comma after it.
inline std::string affinity(Text kind, Text term) {
  return "affinity: {" + kind + ": {requiredDuringSchedulingIgnoredDuringExecution: [{" + term +
         "}]}}, ";
}
inline std::string near(Text app, Text label) {
  return affinity("podAffinity", app_by(app, label));
}
inline std::string apart(Text app, Text label) {
  return affinity("podAntiAffinity", app_by(app, label));
}
inline std::string spread(Text app, Text label, Text more = "") {
  return "topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, " + more +
         app_by(app, label) + "}], ";
}
inline std::string mounting(Text claim) {
  return "volumes: [{name: v, persistentVolumeClaim: {claimName: " + claim + "}}], ";
}

inline std::string cpus(Text amount) { return asking("cpu: " + amount); }

}  // namespace rq::test
