// All of a pod that bears on its own place or on those of others, and the tag that carries it
// through the engine.
#pragma once

#include "kube/containers.hpp"
#include "kube/node_rules.hpp"
#include "kube/queueing/queue_facts.hpp"
#include "kube/storage.hpp"
#include "request/tag.hpp"

namespace rq::kube {

struct Catalog;
using CatalogPtr = std::shared_ptr<const Catalog>;

inline constexpr std::string_view kSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
inline constexpr std::string_view kSafeLocalVolumes =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

struct HostPort {
  Amount number;
  std::string protocol;
  /// "" for all addresses.
  std::string address;
};

struct AffinityTerm {
  Selector pods;
  /// Those that it searches, beside the ones whose labels `more_namespaces` matches.
  std::vector<std::string> namespaces;
  Selector more_namespaces;
  std::string topology_key;
  /// Equal for terms that are.
  std::string key = {};

  void make_key();
};

struct SpreadConstraint {
  Selector pods;
  std::string topology_key;
  Amount max_skew;
  Amount min_domains;
  bool honors_affinity;
  bool honors_taints;
};

struct VolumeUse {
  /// "NAMESPACE/NAME"; "" for one that is yet to be made.
  std::string claim;
  /// What each new pod gets a claim of its own from.
  std::optional<VolumeClaim> pattern = {};
};

struct DeviceUse {
  /// "NAMESPACE/NAME" of a ResourceClaim, or of a template.
  std::string name;
  bool is_template;
};

/// What a ResourceQuota sees of a pod, beside its request.
struct QuotaFacts {
  ResourceList limits = {};
  /// Such as "limits.cpu", if some container does not state that.
  std::vector<std::string> unstated = {};
  std::string priority_class = {};
  bool has_deadline = false;
  bool is_best_effort = false;
  bool looks_across_namespaces = false;
};

/// Pods that differ only in name and node share one.
struct Pod {
  std::string name_space = {};
  Properties labels = {};
  ResourceList request = {};
  NodeRules rules = {};
  std::vector<HostPort> ports = {};
  std::vector<AffinityTerm> affinity = {};
  std::vector<AffinityTerm> anti_affinity = {};
  std::vector<SpreadConstraint> spread = {};
  std::vector<VolumeUse> volumes = {};
  std::vector<DeviceUse> devices = {};
  QuotaFacts quota = {};
  QueueFacts queueing = {};
  std::int64_t priority = 0;
  bool may_preempt = true;
  /// The name of its DaemonSet, or "". A static pod counts as one's.
  std::string daemon_set = {};
  /// It was found in the cluster, and so has passed admission.
  bool exists = false;
  /// What keeps Cluster Autoscaler from moving it, or lets it.
  std::optional<bool> is_safe_to_evict = {};
  bool has_local_storage = false;
  bool has_controller = false;

  // The rest is for one that exists.
  bool is_terminating = false;
  bool is_gated = false;
  /// Its phase is not Pending.
  bool has_started = true;
  bool is_ready = true;
  /// Why its rules for nodes could not be read, or "".
  std::string fault = {};

  /// Reads all the rules. The namespace and the labels must be there already.
  void read_rules(const Field& spec, std::span<const Container> containers,
                  std::string_view name = "");
  void read_eviction_terms(const Field& metadata, const Field& spec);
  /// Whether its spec has any rule on other pods, volumes or devices.
  bool has_own_rules() const {
    return !ports.empty() || !affinity.empty() || !anti_affinity.empty() || !spread.empty() ||
           !volumes.empty() || !devices.empty();
  }
  /// Equal for new pods that every rule treats alike.
  std::string key() const;
};

using PodPtr = std::shared_ptr<const Pod>;

/// What a pod was given beside its node, such as a device, under a key that names the thing.
using Takings = std::vector<std::pair<std::string, std::string>>;

struct PodTag : Tag {
  PodPtr pod;
  /// For one that is to be placed: the objects that its rules look up, and where it was written.
  CatalogPtr catalog;
  std::string origin;
  /// Its set's own quorum, if the rest of the entry's may be met by any mix of the gang's pods.
  std::optional<Amount> own_quorum;
  /// It takes the place of one that is evicted from these nodes, which are cordoned.
  std::span<const VertexId> leaves;
  /// For one that exists: "NAMESPACE/NAME", and its `startTime` or "".
  std::string name;
  std::string started;
  Takings takings;

  std::string key() const override;
};

/// Every tag on a cluster is a pod's.
inline const PodTag& pod_tag(const TagPtr& tag) { return static_cast<const PodTag&>(*tag); }

/// It is that of a DaemonSet's pod which was found in the cluster, and comes back if it is removed.
inline bool is_daemon(const TagPtr& tag) {
  const Pod* const pod = tag ? pod_tag(tag).pod.get() : nullptr;
  return pod != nullptr && pod->exists && !pod->daemon_set.empty() && !pod->is_terminating;
}

}  // namespace rq::kube
