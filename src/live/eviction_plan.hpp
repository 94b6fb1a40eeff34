// Finds the fewest pods whose eviction lets a whole gang start, and evicts none.
#pragma once

#include "live/gang_plan.hpp"

namespace rq::service {

struct EvictionPlan {
  /// Where the gang goes once the others have gone.
  GangPlan gang;
  std::vector<Pod*> victims = {};
  /// Those in its way that are ending already.
  std::vector<Pod*> leaving = {};
  /// "NAMESPACE/NAME" of each disruption budget, once for each victim that it covers.
  std::vector<std::string> budgets = {};
};

/// For a gang that does not fit now. Nothing if it is incomplete, may not preempt, or would not fit
/// even so; nor while the disruption budgets are unknown.
std::optional<EvictionPlan> plan_evictions(Cluster& cluster, Pod& pod);

}  // namespace rq::service
