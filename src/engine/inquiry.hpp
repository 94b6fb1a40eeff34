// A search that asks why, of the machine as it is now or of the empty one. It caches nothing.
#pragma once

#include "engine/engine.hpp"
#include "match/matcher.hpp"

namespace rq {

class Inquiry {
 public:
  /// By default the plan is the variant that can fit, or else the most lenient form of the first.
  Inquiry(Engine& engine, const Query& query, std::optional<Window> window,
          std::optional<Plan> plan = {})
      : shape_(engine.own_shape_of(query)),
        plan_(plan ? std::move(*plan) : plan_to_explain(*shape_)),
        search_(engine.matcher().workspace(), plan_, cache_, shape_->rejections, window) {
    // A diagnosis asks out of context, so that its failures prove nothing.
    search_.memory = {};
  }

  Search& search() { return search_; }
  const Plan& plan() const { return plan_; }

 private:
  static Plan plan_to_explain(const Shape& shape) {
    const auto fitting = std::ranges::find_if(shape.variants, &PlanVariant::satisfiable);
    Plan plan = (fitting == shape.variants.end() ? shape.variants.front() : *fitting).plan;
    plan.nodes_hold_slots |= fitting == shape.variants.end();
    return plan;
  }

  std::shared_ptr<Shape> shape_;
  Plan plan_;
  SearchCache cache_;
  Search search_;
};

}  // namespace rq
