#include "kube/unmodelled.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "kube/resources.hpp"

namespace rq::kube {
namespace {

constexpr std::string_view kMayRefuse = "Kubernetes may refuse nodes that are offered here";
constexpr std::string_view kIgnored = "it is ignored";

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
/// Those that tie a pod to a zone, or of which a node can attach only so many.
constexpr std::string_view kBindingVolumes[] = {
    "persistentVolumeClaim", "ephemeral", "awsElasticBlockStore", "azureDisk", "cinder",
    "gcePersistentDisk", "iscsi", "portworxVolume", "rbd", "vsphereVolume"};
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

void warn_of_each(const Field& map, std::initializer_list<std::string_view> keys,
                  std::string_view consequence, Warnings& warnings) {
  for (const std::string_view key : keys) warn_unmodelled(map[key], key, consequence, warnings);
}

void warn_in_container(const Field& container, bool has_host_network, Warnings& warnings) {
  warn_of_unknown_keys(container, kContainerKeys, warnings);
  container["ports"].for_each_item([&](const Field& port) {
    if (port["hostPort"].count(0) > 0) {
      warn_unmodelled(port["hostPort"], "hostPort", kMayRefuse, warnings);
    } else if (has_host_network) {
      warn_unmodelled(port["containerPort"], "hostPort, which hostNetwork makes of this port,",
                      kMayRefuse, warnings);
    }
  });
}

void warn_in_affinity(const Field& affinity, Warnings& warnings) {
  warn_of_unknown_keys(affinity, kAffinityKeys, warnings);
  for (const std::string_view key : kAffinityKeys) {
    warn_of_unknown_keys(affinity[key], kAffinityParts, warnings);
    if (key != "nodeAffinity") warn_unmodelled(affinity[key][kRequired], key, kMayRefuse, warnings);
  }
}

void warn_of_weight(const Field& weight, std::string_view name, Warnings& warnings) {
  if (weight && read_quantity(weight) != Quantity::of(1)) {
    warn_unmodelled(weight, name, "queues do not share by weight", warnings);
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

void warn_of_unmodelled_in_pod(const Field& metadata, const Field& spec, Warnings& warnings) {
  warn_of_unknown_keys(spec, kPodKeys, warnings);
  for (const std::string_view list : {"initContainers", "containers"}) {
    spec[list].for_each_item([&](const Field& container) {
      warn_in_container(container, spec["hostNetwork"].is_true(), warnings);
    });
  }
  warn_in_affinity(spec["affinity"], warnings);
  spec["topologySpreadConstraints"].for_each_item([&](const Field& constraint) {
    if (constraint["whenUnsatisfiable"].text() == "ScheduleAnyway") return;
    warn_unmodelled(constraint, "topologySpreadConstraints", kMayRefuse, warnings);
  });
  spec["volumes"].for_each_item([&](const Field& volume) {
    for (const std::string_view key : kBindingVolumes) {
      warn_unmodelled(volume[key], fmt::format("a volume's {}", key), kMayRefuse, warnings);
    }
  });
  warn_of_each(spec, {"resourceClaims"}, kMayRefuse, warnings);
  warn_of_each(spec, {"schedulingGates"}, "the answer is for when they are lifted", warnings);
  warn_of_each(spec, {"workloadRef", "schedulingGroup"}, "the pod waits for no others", warnings);
  warn_of_each(metadata["annotations"],
               {"kueue.x-k8s.io/podset-slice-required-topology", "volcano.sh/numa-topology-policy"},
               kIgnored, warnings);
}

void warn_of_other_scheduler(const Field& spec, Warnings& warnings) {
  const std::string_view scheduler = spec["schedulerName"].text();
  if (!scheduler.empty() && scheduler != "default-scheduler" && scheduler != "volcano") {
    warn_unmodelled(spec["schedulerName"], "schedulerName " + quote_briefly(scheduler),
                    "the answer follows kube-scheduler's rules", warnings);
  }
}

void warn_of_unmodelled_in_workload(const Field& spec, Warnings& warnings) {
  warn_of_each(spec, {"volumeClaimTemplates"}, kMayRefuse, warnings);
}

void warn_of_unmodelled_in_gang(const Field& spec, Warnings& warnings) {
  warn_of_each(spec, {"subGroupPolicy"}, kIgnored, warnings);
  spec["volumes"].for_each_item(
      [&](const Field& volume) { warn_unmodelled(volume, "volumes", kMayRefuse, warnings); });
  spec["tasks"].for_each_item([&](const Field& task) {
    warn_of_each(task, {"dependsOn", "partitionPolicy"}, kIgnored, warnings);
    if (task["topologyPolicy"].text("none") != "none") {
      warn_of_each(task, {"topologyPolicy"}, kMayRefuse, warnings);
    }
  });
}

void warn_of_unmodelled_in_volcano_queue(const Field& spec, Warnings& warnings) {
  constexpr std::string_view kOnlyCapability = "only its capability limits a queue";
  warn_of_each(spec, {"deserved", "affinity"}, kOnlyCapability, warnings);
  warn_unmodelled(spec["guarantee"]["resource"], "guarantee", kOnlyCapability, warnings);
  if (spec["parent"].text("root") != "root") {
    warn_of_each(spec, {"parent"}, kOnlyCapability, warnings);
  }
  if (spec["priority"].text("0") != "0") {
    warn_of_each(spec, {"priority"}, "jobs have priorities, but queues do not", warnings);
  }
  warn_of_weight(spec["weight"], "weight", warnings);
}

void warn_of_unmodelled_in_cluster_queue(const Field& spec, Warnings& warnings) {
  spec["resourceGroups"].for_each_item([&](const Field& group) {
    const Value::Range<Value> flavors = group["flavors"]->items();
    if (flavors.size() > 1) {
      warn_unmodelled(flavors[1], "a choice among several flavors", "only the first is used",
                      warnings);
    }
  });
  const Field preemption = spec["preemption"];
  if (preemption["borrowWithinCohort"]["policy"].text("Never") != "Never") {
    warn_of_each(preemption, {"borrowWithinCohort"},
                 "a job that must borrow evicts none of another queue", warnings);
  }
  if (preemption["withinClusterQueue"].text() == "LowerOrNewerEqualPriority") {
    warn_unmodelled(preemption["withinClusterQueue"], "LowerOrNewerEqualPriority",
                    "it is taken as LowerPriority", warnings);
  }
  if (spec["admissionScope"]["admissionMode"].text() != "NoAdmissionFairSharing") {
    warn_of_each(spec, {"admissionScope"}, "jobs go by priority and age alone", warnings);
  }
  warn_of_each(spec, {"admissionChecks", "admissionChecksStrategy"}, "every check passes at once",
               warnings);
  warn_of_weight(spec["fairSharing"]["weight"], "fairSharing", warnings);
}

void warn_of_unmodelled_in_cohort(const Field& spec, Warnings& warnings) {
  warn_of_each(spec, {"parentName", "parent", "resourceGroups"},
               "a cohort has just the quotas of its own queues", warnings);
  warn_of_weight(spec["fairSharing"]["weight"], "fairSharing", warnings);
}

void warn_if_it_limits_pods(const Object& object, Warnings& warnings) {
  if (object.is("", "LimitRange") || object.is("", "ResourceQuota") ||
      object.is("policy", "PodDisruptionBudget") || object.is("topology.volcano.sh", "HyperNode")) {
    warn_unmodelled(object.root, object.kind, kIgnored, warnings);
  }
}

void warn_if_it_makes_pods(const Object& object, Warnings& warnings) {
  if (!has_containers(*object.root)) return;
  warn_unmodelled(object.root, "the kind " + quote_briefly(object.full_kind()),
                  "its pods are left out", warnings);
}

}  // namespace rq::kube
