#include "match/plan/node_need.hpp"

#include <algorithm>

namespace rq {
namespace {

NodeNeed node_need_below(const Step& parent, Amount multiplier);

NodeNeed node_need_of(const Step& step, Amount multiplier) {
  const Amount least = saturating_multiply(multiplier, step.count.min());
  if (step.type == kNode) return {&step, least};
  if (step.on_one_node) return {&step, 1};
  if (step.shapes.empty()) return node_need_below(step, least);
  NodeNeed any_shape{nullptr, kUnbounded};
  for (const Step& shape : step.shapes) {
    any_shape.nodes = std::min(any_shape.nodes, node_need_of(shape, multiplier).nodes);
  }
  return any_shape;
}

NodeNeed node_need_below(const Step& parent, Amount multiplier) {
  NodeNeed greatest;
  for (const Step& step : parent.with) {
    const NodeNeed need = step.is_optional ? NodeNeed{} : node_need_of(step, multiplier);
    if (need.nodes > greatest.nodes) greatest = need;
  }
  return greatest;
}

}  // namespace

NodeNeed node_need(const Plan& plan) { return node_need_below(plan.top, 1); }

}  // namespace rq
