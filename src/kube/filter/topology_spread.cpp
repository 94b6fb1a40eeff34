// Topology spread constraints that say DoNotSchedule.
#include <fmt/format.h>

#include <algorithm>

#include "kube/filter/rule.hpp"
#include "kube/nodes.hpp"

namespace rq::kube {
namespace {

class Spread final : public RuleOf<Spread> {
 public:
  Spread(const SpreadConstraint& constraint, const Tally& tally, Scene& scene)
      : label_(constraint.topology_key),
        tally_(tally),
        labelled_(scene.index.domains(label_)),
        most_(constraint.max_skew - (constraint.pods.matches(scene.pod.labels) ? 1 : 0)) {
    if (std::ssize(tally.in_domain) >= constraint.min_domains) {
      most_ += std::ranges::min(tally.in_domain);
    }
  }

  /// A node that is not counted fails another of the pod's filters.
  bool admits(NodeId node) const override {
    return tally_.is_outside(node) ? labelled_->of_node[node] != Domains::kOutside
                                   : tally_.at(node) <= most_;
  }
  std::string reason(NodeId node) const override {
    return (tally_.is_outside(node) ? "without the label " : "beyond the maxSkew for ") + label_;
  }

 private:
  const std::string& label_;
  const Tally& tally_;
  PodIndex::DomainsPtr labelled_;
  /// In a domain that can take the pod.
  Amount most_;
};

/// The domains that count: those of the nodes that have every constraint's label, and that pass
/// what the constraint's policies honor.
class Eligibility {
 public:
  Eligibility(const SpreadConstraint& constraint, const Scene& scene) : scene_(scene) {
    const NodeRules& rules = scene.pod.rules;
    if (constraint.honors_affinity) filter_ = node_affinity_filter(rules.selector, rules.affinity);
    if (constraint.honors_taints) {
      std::vector<Toleration> with_cordon = rules.tolerations;
      with_cordon.push_back({std::string(kCordonTaint)});
      past_cordons_ = both(filter_, taint_filter(std::move(with_cordon)));
      filter_ = both(filter_, taint_filter(rules.tolerations));
      if (!tolerates(rules.tolerations, {std::string(kCordonTaint), "", "NoSchedule"})) {
        cordoned_ = scene.tag.leaves;
      }
    }
    for (const SpreadConstraint& any : scene.pod.spread) append_to_key(key_, any.topology_key);
    if (filter_) append_to_key(key_, filter_->key());
    if (!cordoned_.empty()) key_ += fmt::format("{}", fmt::join(cordoned_, ","));
    // A sum, so that the set's order does not matter.
    std::uint64_t absent = 0;
    for (const VertexId v : scene.index.graph().down_vertices()) {
      if (is_absent(v)) absent += std::hash<std::string>()(std::to_string(v));
    }
    if (absent != 0) key_ += fmt::format(" {}", absent);
  }

  const std::string& key() const { return key_; }
  bool operator()(NodeId node) const {
    const PodIndex& index = scene_.index;
    const auto is_labelled = [&](const SpreadConstraint& any) {
      return index.labels(node).contains(any.topology_key);
    };
    // The policy looks at taints alone, and not at `unschedulable`.
    const FilterPtr& filter =
        past_cordons_ && index.labels(node).contains(kBareCordonProperty) ? past_cordons_ : filter_;
    return std::ranges::all_of(scene_.pod.spread, is_labelled) &&
           (!filter || filter->admits(index.graph(), index.vertex(node))) &&
           !std::ranges::binary_search(cordoned_, index.vertex(node)) &&
           !is_absent(index.vertex(node));
  }

 private:
  bool is_absent(VertexId node) const {
    const Graph& graph = scene_.index.graph();
    return graph.is_down(node) && graph.properties(node).contains(kScaledProperty);
  }

  const Scene& scene_;
  FilterPtr filter_;
  FilterPtr past_cordons_;
  std::span<const VertexId> cordoned_;
  std::string key_;
};

}  // namespace

void read_topology_spread(const Field& spec, Pod& pod) {
  constexpr std::string_view kKeys[] = {"maxSkew",          "topologyKey",   "whenUnsatisfiable",
                                        "labelSelector",    "minDomains",    "nodeAffinityPolicy",
                                        "nodeTaintsPolicy", "matchLabelKeys"};
  spec["topologySpreadConstraints"].for_each_item([&](const Field& item) {
    if (!pod.exists) item->allow_keys(kKeys);
    if (item["whenUnsatisfiable"].choice({"DoNotSchedule", "ScheduleAnyway"}) != "DoNotSchedule") {
      return;
    }
    const auto positive = [](const Field& field) {
      if (field.count(1) == 0) field->fail_expecting("at least 1");
      return field.count(1);
    };
    pod.spread.push_back({Selector::read(item["labelSelector"]),
                          std::string(item.required("topologyKey").text()),
                          positive(item.required("maxSkew")), positive(item["minDomains"]),
                          item["nodeAffinityPolicy"].choice({"Honor", "Ignore"}) == "Honor",
                          item["nodeTaintsPolicy"].choice({"Ignore", "Honor"}) == "Honor"});
    pod.spread.back().pods.add_own(item["matchLabelKeys"], Requirement::Test::kIn, pod.labels);
  });
}

void prepare_topology_spread(Scene& scene) {
  const Pod& pod = scene.pod;
  for (const SpreadConstraint& constraint : pod.spread) {
    const Eligibility eligible(constraint, scene);
    std::string key = "spread ";
    for (const std::string& part :
         {pod.name_space, constraint.topology_key, constraint.pods.key(), eligible.key()}) {
      append_to_key(key, part);
    }
    const Tally& tally = scene.index.tally(key, pod.name_space, [&] {
      // Here, unlike elsewhere, an empty selector counts no pod.
      const auto counts = [selector = constraint.pods](const Pod& other) {
        return !other.is_terminating && selector.matches(other.labels) && !selector.term->empty();
      };
      return Tally{counts, scene.index.domains(constraint.topology_key, eligible.key(), eligible),
                   constraint.pods.required()};
    });
    scene.rules.push_back(std::make_unique<Spread>(constraint, tally, scene));
  }
}

}  // namespace rq::kube
