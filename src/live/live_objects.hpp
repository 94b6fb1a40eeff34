// The namespaces and disruption budgets of a running cluster.
#pragma once

#include "kube/catalog.hpp"

namespace rq::service {

/// A role need not allow either kind. What depends on one that is not known is not judged.
class LiveObjects {
 public:
  /// Starts from what the command line gave.
  explicit LiveObjects(const kube::Catalog& given) : latest_(given) {}

  /// True if a pod might now fit that did not.
  bool update_namespace(const kube::Object& object);
  void remove_namespace(const kube::Object& object) { latest_.namespaces.erase(object.name()); }
  void set_namespaces_known(bool are_known);
  /// For the rules of pods. It is a new one after a change, since they keep notes on each.
  const kube::CatalogPtr& catalog();

  void update_budget(const kube::Object& object);
  void remove_budget(const kube::Object& object);
  void clear_budgets() { latest_.budgets.clear(); }
  void set_budgets_known(bool are_known) { are_budgets_known_ = are_known; }
  /// Null unless they are known.
  const kube::Catalog* budgets() const { return are_budgets_known_ ? &latest_ : nullptr; }
  /// Counts an eviction against "NAMESPACE/NAME", until its controller has.
  void spend_budget(std::string_view name);

 private:
  kube::Catalog latest_;
  kube::CatalogPtr shared_;
  bool are_budgets_known_ = false;
};

}  // namespace rq::service
