// The part of a plan that can be judged node by node, which bounds the plan's earliest start.
#pragma once

#include "match/plan/plan.hpp"

namespace rq {

struct NodeDemand {
  /// By rising power to rule starts out.
  enum class Kind { kNothing, kLeaves, kSlots, kNodes };
  Kind kind = Kind::kNothing;
  /// For leaves, for slots that each lie on one node, or for nodes.
  const Step* step = nullptr;
  /// So many of those must lie in each of `domains` vertices of a type, such as racks. Without a
  /// type, the machine is the one domain.
  Amount units = 0;
  TypeId domain_type = kNone;
  Amount domains = 1;
  /// The plan wants nothing else of any node.
  bool is_alone = true;
};

NodeDemand node_demand_of(const Plan& plan, const Tree& tree);

}  // namespace rq
