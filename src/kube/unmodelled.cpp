#include "kube/unmodelled.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.hpp"

namespace rq::kube {
namespace {

// clang-format off
constexpr std::string_view kPodKeys[] = {
    "activeDeadlineSeconds", "affinity", "automountServiceAccountToken", "containers", "dnsConfig",
    "dnsPolicy", "enableServiceLinks", "ephemeralContainers", "hostAliases", "hostIPC",
    "hostNetwork", "hostPID", "hostUsers", "hostname", "hostnameOverride", "imagePullSecrets",
    "initContainers", "nodeName", "nodeSelector", "os", "overhead", "preemptionPolicy", "priority",
    "priorityClassName", "readinessGates", "resourceClaims", "resources", "restartPolicy",
    "runtimeClassName", "schedulerName", "schedulingGates", "schedulingGroup", "securityContext",
    "serviceAccount", "serviceAccountName", "setHostnameAsFQDN", "shareProcessNamespace",
    "subdomain", "terminationGracePeriodSeconds", "tolerations", "topologySpreadConstraints",
    "volumes", "workloadRef"};
constexpr std::string_view kContainerKeys[] = {
    "args", "command", "env", "envFrom", "image", "imagePullPolicy", "lifecycle", "livenessProbe",
    "name", "ports", "readinessProbe", "resizePolicy", "resources", "restartPolicy",
    "restartPolicyRules", "securityContext", "startupProbe", "stdin", "stdinOnce",
    "terminationMessagePath", "terminationMessagePolicy", "tty", "volumeDevices", "volumeMounts",
    "workingDir"};
constexpr std::string_view kAffinityKeys[] = {"nodeAffinity", "podAffinity", "podAntiAffinity"};
constexpr std::string_view kAffinityParts[] = {
    kRequired, "preferredDuringSchedulingIgnoredDuringExecution"};
/// Disks that a pod names without a claim, which tie it to a zone or count against a node's limit.
constexpr std::string_view kInlineDisks[] = {
    "awsElasticBlockStore", "azureDisk", "cinder", "gcePersistentDisk", "iscsi", "portworxVolume",
    "rbd", "vsphereVolume"};
constexpr std::string_view kBindingAnnotations[] = {
    "kueue.x-k8s.io/podset-slice-required-topology", "volcano.sh/numa-topology-policy",
    "alpha.jobset.sigs.k8s.io/exclusive-topology", "leaderworkerset.sigs.k8s.io/exclusive-topology",
    "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology"};
/// Labels that differ among pods which we take to be alike.
constexpr std::string_view kLabelsOfParts[] = {
    "jobset.sigs.k8s.io/job-", "leaderworkerset.sigs.k8s.io/group-", "ray.io/worker-group-replica-",
    "leaderworkerset.sigs.k8s.io/subgroup-", "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index", "leaderworkerset.sigs.k8s.io/worker-index",
    "training.kubeflow.org/replica-index"};
/// API groups, each with those below it, that have no kind which makes pods but those that we read.
constexpr std::string_view kGroupsWithoutPods[] = {
    "autoscaling", "policy", "k8s.io", "kueue.x-k8s.io", "scheduling.x-k8s.io",
    "secrets-store.csi.x-k8s.io", "scheduling.volcano.sh", "topology.volcano.sh", "cert-manager.io",
    "networking.istio.io", "security.istio.io", "traefik.io", "external-secrets.io",
    "networking.gke.io", "cloud.google.com", "elbv2.k8s.aws", "route.openshift.io", "cilium.io"};
constexpr std::string_view kKindsWithoutPods[] = {
    "monitoring.coreos.com/ServiceMonitor", "monitoring.coreos.com/PodMonitor",
    "monitoring.coreos.com/PrometheusRule", "monitoring.coreos.com/Probe",
    "bitnami.com/SealedSecret", "extensions/Ingress", "PodTemplate",
    "trainer.kubeflow.org/ClusterTrainingRuntime", "trainer.kubeflow.org/TrainingRuntime"};
// clang-format on

void warn_of_unknown_keys(const Field& map, std::span<const std::string_view> known,
                          Warnings& warnings) {
  if (!map) return;
  for (const Member member : map->members()) {
    const std::string_view key = member.key.text();
    if (std::ranges::find(known, key) != known.end()) continue;
    Field(member.key)
        .warn(warnings, fmt::format("the unknown field {} is ignored{}", quote_briefly(key),
                                    did_you_mean(key, known)));
  }
}

void doubt_keys_of_parts(const Field& term, Warnings& doubts) {
  const auto doubt = [&](const Field& key) {
    const auto begins = [&](std::string_view start) { return key.text().starts_with(start); };
    if (std::ranges::none_of(kLabelsOfParts, begins)) return;
    doubt_unmodelled(key, fmt::format("a rule on each pod's own {}", key.text()), doubts);
  };
  term["matchLabelKeys"].for_each_item(doubt);
  term["mismatchLabelKeys"].for_each_item(doubt);
  term["labelSelector"]["matchExpressions"].for_each_item(
      [&](const Field& one) { doubt(one["key"]); });
  if (const Field labels = term["labelSelector"]["matchLabels"]) {
    for (const Member label : labels->members()) doubt(label.key);
  }
}

void note_in_affinity(const Field& affinity, Warnings& warnings, Warnings& doubts) {
  warn_of_unknown_keys(affinity, kAffinityKeys, warnings);
  for (const std::string_view key : kAffinityKeys) {
    warn_of_unknown_keys(affinity[key], kAffinityParts, warnings);
    if (key == "nodeAffinity") continue;
    affinity[key][kRequired].for_each_item([&](const Field& t) { doubt_keys_of_parts(t, doubts); });
  }
}

bool has_containers(Value value) {
  if (value.is_list()) {
    for (const Value item : value.items()) {
      if (has_containers(item)) return true;
    }
  } else if (value.is_map()) {
    for (const auto [key, below] : value.members()) {
      if ((key.text() == "containers" && below.is_list()) || has_containers(below)) return true;
    }
  }
  return false;
}

}  // namespace

void warn_unmodelled(const Field& field, std::string_view name, std::string_view consequence,
                     Warnings& warnings) {
  if (!field.has_content()) return;
  field.warn(warnings, fmt::format("{} is not modelled: {}", name, consequence));
}

void doubt_unmodelled(const Field& field, std::string_view name, Warnings& doubts) {
  if (field.has_content()) field.warn(doubts, fmt::format("{} is not modelled", name));
}

void note_unmodelled_annotations(const Field& metadata, Warnings& doubts) {
  const Field annotations = metadata["annotations"];
  if (!annotations) return;
  for (const std::string_view key : kBindingAnnotations) {
    doubt_unmodelled(annotations[key], key, doubts);
  }
}

void note_unmodelled_in_pod(const Field& metadata, const Field& spec, Warnings& warnings,
                            Warnings& doubts) {
  warn_of_unknown_keys(spec, kPodKeys, warnings);
  for (const std::string_view list : {"initContainers", "containers"}) {
    spec[list].for_each_item(
        [&](const Field& c) { warn_of_unknown_keys(c, kContainerKeys, warnings); });
  }
  note_in_affinity(spec["affinity"], warnings, doubts);
  spec["topologySpreadConstraints"].for_each_item([&](const Field& constraint) {
    if (constraint["whenUnsatisfiable"].text() != "ScheduleAnyway") {
      doubt_keys_of_parts(constraint, doubts);
    }
  });
  spec["volumes"].for_each_item([&](const Field& volume) {
    for (const std::string_view key : kInlineDisks) {
      if (volume[key]) doubt_unmodelled(volume[key], fmt::format("a volume's {}", key), doubts);
    }
  });
  warn_unmodelled(spec["schedulingGates"], "schedulingGates",
                  "the answer is for when they are lifted", warnings);
  for (const std::string_view key : {"workloadRef", "schedulingGroup"}) {
    doubt_unmodelled(spec[key], key, doubts);
  }
  note_unmodelled_annotations(metadata, doubts);
}

void warn_of_other_scheduler(const Field& spec, Warnings& warnings) {
  const std::string_view scheduler = spec["schedulerName"].text();
  if (!scheduler.empty() && scheduler != "default-scheduler" && scheduler != "volcano") {
    warn_unmodelled(spec["schedulerName"], "schedulerName " + quote_briefly(scheduler),
                    "the answer follows kube-scheduler's rules", warnings);
  }
}

void note_unmodelled_in_gang(const Field& spec, Warnings& warnings, Warnings& doubts) {
  doubt_unmodelled(spec["subGroupPolicy"], "subGroupPolicy", doubts);
  spec["tasks"].for_each_item([&](const Field& task) {
    warn_unmodelled(task["dependsOn"], "dependsOn", "all the tasks start together", warnings);
    doubt_unmodelled(task["partitionPolicy"], "partitionPolicy", doubts);
    if (task["topologyPolicy"].text("none") != "none") {
      doubt_unmodelled(task["topologyPolicy"], "topologyPolicy", doubts);
    }
  });
}

bool may_make_pods(const Object& object) {
  if (std::ranges::count(kKindsWithoutPods, object.full_kind()) > 0) return false;
  const auto is_within = [&](std::string_view group) {
    return object.group == group || object.group.ends_with(fmt::format(".{}", group));
  };
  // A workload that lacks its apiVersion looks like one of the core group.
  if (object.group.empty()) return object.spec() && has_containers(*object.spec());
  if (std::ranges::any_of(kGroupsWithoutPods, is_within)) return false;
  return object.spec() || has_containers(*object.root);
}

void doubt_unknown_kind(const Object& object, Warnings& doubts) {
  doubt_unmodelled(
      object.root,
      fmt::format("the kind {}, which may make pods,", quote_briefly(object.full_kind())), doubts);
}

}  // namespace rq::kube
