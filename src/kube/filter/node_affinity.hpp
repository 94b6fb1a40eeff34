// A pod's nodeName, nodeSelector and required node affinity, and the label tests that they share.
#pragma once

#include "kube/object.hpp"
#include "request/filter.hpp"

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

bool holds_on(const Term& term, const Properties& labels);
/// Whether one of the terms does.
bool holds_on(std::span<const Term> terms, const Graph& graph, VertexId node);

/// A `LabelSelector`.
struct Selector {
  /// If it is absent nothing matches, and if it is empty everything does.
  std::optional<Term> term = {};

  static Selector read(const Field& selector);
  bool matches(const Properties& labels) const { return term && holds_on(*term, labels); }
  /// Whatever it matches meets this.
  const Term& required() const;
  /// Adds the test that each of `keys` has the value that it has in `own`, if it has one there.
  void add_own(const Field& keys, Requirement::Test test, const Properties& own);
  std::string key() const;
};

/// From a map of labels to their values, such as a `nodeSelector`.
Term read_equalities(const Field& map);
/// From a requirement's `operator`.
Requirement::Test read_operator(const Field& name);

/// From a `NodeSelector`: one of its terms must hold.
std::vector<Term> read_node_selector(const Field& required);

/// Admits the nodes that meet the selector and, if there is an affinity, one of its terms.
FilterPtr node_affinity_filter(Term selector, std::optional<std::vector<Term>> affinity);

}  // namespace rq::kube
