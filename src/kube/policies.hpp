// A namespace's ResourceQuotas and PodDisruptionBudgets, as they were written.
#pragma once

#include "kube/filter/node_affinity.hpp"
#include "kube/resources.hpp"

namespace rq::kube {

struct ResourceQuota {
  ResourceList hard;
  /// Absent unless it has been counted in a cluster.
  std::optional<ResourceList> used;
  /// Each requirement's label is the name of a scope.
  Term scopes;

  static ResourceQuota read(const Object& object);
};

struct DisruptionBudget {
  /// A number of pods, or a percentage of them.
  struct Share {
    Amount number;
    bool is_percent;

    Amount of(Amount total) const {
      return is_percent ? divide_rounding_up(number * total, 100) : number;
    }
  };

  Selector pods;
  std::optional<Share> min_available = {};
  std::optional<Share> max_unavailable = {};
  /// How many more pods are healthy than must be. Absent unless it has been counted in a cluster.
  std::optional<Amount> spare = {};
  bool lets_unhealthy_go = false;

  static DisruptionBudget read(const Object& object);
};

}  // namespace rq::kube
