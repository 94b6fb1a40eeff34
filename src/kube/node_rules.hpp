// All that a pod's spec says of the nodes that it may use, and the filters that it comes to.
#pragma once

#include "kube/filter/node_affinity.hpp"
#include "kube/filter/taints.hpp"

namespace rq::kube {

/// Admits no node, for a pod that is known beforehand to fit none.
class VetoFilter final : public NodeFilter {
 public:
  explicit VetoFilter(const std::string& reason) : NodeFilter(reason) {}

  bool admits(const Graph&, VertexId) const override { return false; }
  std::string reason(const Graph&, VertexId) const override { return key(); }
  bool depends_on(std::string_view) const override { return false; }
};

struct NodeRules {
  Term selector = {};
  /// If present, one of these must hold.
  std::optional<std::vector<Term>> affinity = {};
  std::vector<Toleration> tolerations = {};
  /// If not empty, no node will do, and this says what all of them are: "without example.com/fpga".
  std::string veto = {};

  /// A pod that `is_bound` has its nodeName from the scheduler, and could have had another.
  static NodeRules read(const Field& spec, bool is_bound = false) {
    NodeRules rules{.selector = read_equalities(spec["nodeSelector"]),
                    .tolerations = read_tolerations(spec["tolerations"])};
    const Field required = spec["affinity"]["nodeAffinity"][kRequired];
    if (required) rules.affinity = read_node_selector(required);
    if (const std::string_view node = spec["nodeName"].text(); !node.empty() && !is_bound) {
      // Such a pod goes past the scheduler to the kubelet, which heeds only NoExecute.
      rules.selector.push_back({"", Requirement::Test::kIn, {std::string(node)}});
      rules.tolerations.push_back({.effect = "NoSchedule"});
    }
    return rules;
  }

  /// Takes on another's selector and tolerations, as admission does for a class or a flavor.
  void add(const NodeRules& other) {
    selector.insert(selector.end(), other.selector.begin(), other.selector.end());
    tolerations.insert(tolerations.end(), other.tolerations.begin(), other.tolerations.end());
  }

  /// Taints come before labels, as they do in kube-scheduler's messages.
  FilterPtr filter() const {
    if (!veto.empty()) return std::make_shared<VetoFilter>(veto);
    return both(taint_filter(tolerations), node_affinity_filter(selector, affinity));
  }
};

}  // namespace rq::kube
