#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kube/taints.hpp"
#include "request/request.hpp"

namespace rq::kube {

/// A test of one label, or of a node's name.
struct Requirement {
  enum class Test : char { kIn, kNotIn, kExists, kDoesNotExist, kGreater, kLess };

  /// Empty for the node's name.
  std::string label;
  Test test;
  std::vector<std::string> values = {};

  /// `value` is null if the label is absent.
  bool holds(const std::string* value) const;
};

/// Requirements that must all hold.
using Term = std::vector<Requirement>;

/// From a map of labels to their values, such as a `nodeSelector`.
Term read_equalities(const Field& map);
/// From a list of `matchExpressions`.
Term read_expressions(const Field& list);

/// Which nodes a pod may use.
struct NodeRules {
  Term selector = {};
  /// If present, one of these must hold.
  std::optional<std::vector<Term>> affinity = {};
  std::vector<Toleration> tolerations = {};
  /// A jobspec's own constraint. May be null.
  std::shared_ptr<const NodeFilter> also = {};
  /// If not empty, no node will do, and this says what all of them are: "without example.com/fpga".
  std::string veto = {};

  /// From a pod's nodeName, nodeSelector, required node affinity and tolerations.
  static NodeRules read(const Field& spec);
  /// Takes on another's selector and tolerations, as admission does for a class or a flavor.
  void add(const NodeRules& other);
};

std::shared_ptr<const NodeFilter> make_predicate(NodeRules rules);

/// What is wrong with a node that the predicate does not admit, in words that suit one node or
/// many: "cordoned", "without the label disk=ssd".
std::string objection_of(const NodeFilter& predicate, const Graph& graph, VertexId node);

}  // namespace rq::kube
