#pragma once

#include "match/plan/plan.hpp"

namespace rq {

/// The step for nodes, or for pods, that takes the most nodes, and how many it takes at least.
struct NodeNeed {
  /// Null if there is none, or if that depends on which shape is chosen.
  const Step* step = nullptr;
  Amount nodes = 0;
};
NodeNeed node_need(const Plan& plan);

}  // namespace rq
