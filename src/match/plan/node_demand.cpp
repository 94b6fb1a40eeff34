#include "match/plan/node_demand.hpp"

#include <algorithm>
#include <utility>

namespace rq {
namespace {

using DemandKind = NodeDemand::Kind;

/// Openings take every node to be a branch, and every branch to be one unit.
bool has_countable_nodes(const Tree& tree) {
  if (tree.facts(kNode).leaves > 0 || tree.nests(kNode, kNode)) return false;
  for (TypeId type = 0; type < tree.graph().type_count(); ++type) {
    const TypeFacts& facts = tree.facts(type);
    if (facts.largest > 1 && facts.leaves < facts.vertices) return false;
  }
  return true;
}

bool is_leaves_in_nodes(const Step& step, const Tree& tree) {
  if (step.is_slot() || step.is_optional || !step.scales.empty()) return false;
  const TypeFacts& facts = tree.facts(step.type);
  return facts.leaves == facts.vertices && !facts.any_outside_nodes;
}

DemandKind kind_of(const Step& step, bool is_at_top, const Tree& tree) {
  if (step.type == kNode) return DemandKind::kNodes;
  if (is_leaves_in_nodes(step, tree)) return DemandKind::kLeaves;
  // A top slot's holder is a parent of its members, or the node above those.
  const bool is_slot_of_leaves =
      step.is_slot() && std::ranges::all_of(step.with, [&](const Step& member) {
        return is_leaves_in_nodes(member, tree);
      });
  return is_slot_of_leaves && (step.on_one_node || is_at_top) ? DemandKind::kSlots
                                                              : DemandKind::kNothing;
}

NodeDemand strongest_below(const Step& parent, NodeDemand above, const Tree& tree) {
  above.is_alone &= parent.with.size() == 1;
  NodeDemand strongest;
  for (const Step& step : parent.with) {
    if (step.is_optional || !step.shapes.empty()) continue;
    NodeDemand own = above;
    own.units = saturating_multiply(above.units, step.count.min());
    own.kind = kind_of(step, above.step == nullptr, tree);
    own.step = &step;
    if (own.kind == DemandKind::kNothing) {
      if (!step.is_slot() && tree.nests(step.type, kNode) && !tree.nests(step.type, step.type)) {
        own.domains = saturating_multiply(own.domains, std::exchange(own.units, 1));
        own.domain_type = step.type;
      }
      own = strongest_below(step, own, tree);
    }
    if (std::pair(own.kind, own.units) > std::pair(strongest.kind, strongest.units)) {
      strongest = own;
    }
  }
  return strongest;
}

}  // namespace

NodeDemand node_demand_of(const Plan& plan, const Tree& tree) {
  return has_countable_nodes(tree) ? strongest_below(plan.top, {.units = 1}, tree) : NodeDemand{};
}

}  // namespace rq
