// The filters that depend on other pods, or on objects beside the nodes. As in kube-scheduler, each
// is prepared for one pod and then asked about nodes. Each has a file of its own in this folder.
#pragma once

#include "kube/catalog.hpp"
#include "kube/pod_index.hpp"

namespace rq::kube {

/// Good until a pod is booked or released.
class Rule {
 public:
  virtual ~Rule() = default;

  virtual bool admits(NodeId node) const = 0;
  /// What a node is that it does not admit, in words that suit one node or many.
  virtual std::string reason(NodeId node) const = 0;
  /// Closes each open node that it does not admit.
  virtual void narrow(std::span<char> open) const = 0;
  /// Adds what the pod gets if it goes to that node.
  virtual void take(NodeId /*node*/, Takings& /*takings*/) const {}
};

/// Spares `narrow` a virtual call for each node.
template <class Final>
class RuleOf : public Rule {
 public:
  void narrow(std::span<char> open) const final {
    for (NodeId node = 0; node < open.size(); ++node) {
      if (open[node] != 0 && !static_cast<const Final*>(this)->admits(node)) open[node] = 0;
    }
  }
};

/// A pod that is to be placed, what it finds, and the rules that come of that.
struct Scene {
  const PodTag& tag;
  PodIndex& index;
  /// If `index` is that of the empty cluster: that of the cluster as it is.
  PodIndex* actual = nullptr;
  /// Other pods of its set are to be placed too.
  bool has_siblings = false;

  const Pod& pod = *tag.pod;
  const Catalog& catalog = *tag.catalog;
  /// The cheapest first.
  std::vector<std::unique_ptr<Rule>> rules = {};
  /// What cannot be judged, and is left out of the rules.
  Warnings doubts = {};
  /// A rule ran out of steps on some node, and refused it.
  bool gave_up = false;

  /// Adds a rule that admits no node.
  void refuse(std::string reason);
  /// Adds a rule that admits no node whose domain the tally has a pod in.
  void keep_from(const Tally& tally, std::string reason);
  void doubt(std::string_view cause);
  /// For an object that the catalog lacks: a refusal if its kind was listed, and else a doubt.
  void miss(std::string_view kind, std::string_view name);
  /// A doubt, if the API server would not list that kind.
  void depend_on(std::string_view kind);

  /// Null if all admit it.
  const Rule* refuser_of(NodeId node) const;
};

/// Whether the pod has rules of its own, or lies in a namespace that has.
bool has_rules(const PodTag& tag);
/// Adds them, and the anti-affinity of other pods.
void prepare_rules(Scene& scene);

void read_host_ports(const Field& spec, Pod& pod);
void prepare_host_ports(Scene& scene);
bool ports_clash(std::span<const HostPort> some, std::span<const HostPort> others);

void prepare_daemon_set(Scene& scene);

void read_pod_affinity(const Field& spec, Pod& pod);
void prepare_pod_affinity(Scene& scene);
/// Whether the anti-affinity of a booked pod bears on it, or may.
bool is_repelled(const PodTag& tag, const PodIndex& index);
bool selects(const AffinityTerm& term, const Pod& pod, const Catalog& catalog);

void read_topology_spread(const Field& spec, Pod& pod);
void prepare_topology_spread(Scene& scene);

/// `name` is that of a pod which exists, or "".
void read_volumes(const Field& spec, std::string_view name, Pod& pod);
void prepare_volumes(Scene& scene);
void prepare_attach_limits(Scene& scene);
/// Null if it is unknown. A pod that is new, or is made anew, gets new claims from its patterns.
const VolumeClaim* claim_of(const VolumeUse& use, const Storage& storage, bool is_new);

void read_device_claims(const Field& spec, Pod& pod);
void prepare_devices(Scene& scene);

void read_quota_facts(const Field& spec, std::span<const Container> containers, Pod& pod);
void prepare_resource_quota(Scene& scene);

}  // namespace rq::kube
