// How many more of its pods each disruption budget lets go.
#pragma once

#include "kube/catalog.hpp"
#include "kube/pod_index.hpp"

namespace rq::kube {

class Budgets {
 public:
  struct Account {
    /// "NAMESPACE/NAME"
    std::string name;
    const DisruptionBudget* budget;
    /// Below 0 if it has too few healthy pods already.
    Amount spare;
  };
  /// What has been taken from each.
  using Spent = std::map<const Account*, Amount>;

  /// A budget without a status is counted from the pods that are booked now.
  Budgets(const Catalog& catalog, PodIndex& index);

  /// The pod must outlive this.
  const std::vector<const Account*>& covering(const Pod& pod);
  /// Those that count in preemption. There, unlike in the eviction API, an empty selector matches
  /// no pod.
  std::vector<const Account*> protecting(const Pod& pod);

 private:
  std::vector<Account> accounts_;
  /// Indices into those.
  ByName<BySelector<std::size_t>> by_namespace_;
  std::unordered_map<const Pod*, std::vector<const Account*>> covering_;
};

}  // namespace rq::kube
