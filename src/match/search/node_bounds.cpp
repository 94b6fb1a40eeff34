#include "match/search/node_bounds.hpp"

namespace rq {
namespace {

/// For a request of single leaves that may lie anywhere, their type; otherwise kNone.
TypeId loose_type(const NodeDemand& demand, const Tree& tree) {
  const Step* leaves = demand.step;
  if (demand.kind == NodeDemand::Kind::kSlots && leaves->with.size() == 1 &&
      leaves->with[0].count.min() == 1) {
    leaves = leaves->with.data();
  } else if (demand.kind != NodeDemand::Kind::kLeaves) {
    return kNone;
  }
  return demand.domain_type == kNone && Gaps::suits(tree, leaves->type) ? leaves->type : kNone;
}

}  // namespace

bool uses_gaps(const Ledger& ledger, const NodeDemand& demand, TypeId type) {
  return ledger.keeps_gaps(type) || type == loose_type(demand, ledger.tree());
}

NodeBounds::NodeBounds(const Ledger& ledger, PlanVariant& variant, Rejections& rejections,
                       const Effort& effort, Time duration)
    : ledger_(ledger),
      variant_(variant),
      demand_(variant.node_demand),
      rejections_(rejections),
      effort_(effort),
      duration_(duration),
      nodes_(ledger.tree().facts(kNode).vertices),
      is_loose_(loose_type(demand_, ledger.tree()) != kNone),
      units_nearly_decide_(is_loose_ ||
                           (demand_.kind == NodeDemand::Kind::kNodes && demand_.step->exclusive)) {
  if (demand_.kind == NodeDemand::Kind::kNothing || !demand_.is_alone) return;
  for (const Demand& leaves : demand_.step->demands_from_above) {
    if (needed_ == kNone && uses_gaps(ledger, demand_, leaves.type)) needed_ = leaves.type;
  }
}

bool NodeBounds::may_search_at_once(Window starts) const {
  // A small request mostly fits at once, or soon finds that it does not, unless it is moving up.
  constexpr Amount kLarge = 32;
  const bool is_small =
      saturating_multiply(demand_.units, demand_.domains) < kLarge && starts.end == kHorizon;
  return !ledger_.has_reservations() || (needed_ == kNone && (units_nearly_decide_ || is_small));
}

Time NodeBounds::first_of(Window starts) {
  if (demand_.kind == NodeDemand::Kind::kNothing) return starts.start;
  if (!openings_) {
    const Window window = Window::from(starts.start, duration_);
    if (needed_ != kNone) room_ = ledger_.gaps(needed_).room_in(window);
    if (is_worth_a_search()) return starts.start;
    openings_.emplace(ledger_, variant_, rejections_, starts, duration_);
  }
  return openings_->first_from(starts.start);
}

/// Openings look at every node. Where a search is likely to succeed, or has few nodes to look at,
/// that pays only once failed ones have cost as much.
bool NodeBounds::is_worth_a_search() {
  constexpr Amount kOpeningsForAVisit = 32;
  constexpr std::uint64_t kVisitsForASearch = 16;
  if (!first_visits_) first_visits_ = effort_.preorder_visits;
  const Amount spent = effort_.preorder_visits - *first_visits_ + kVisitsForASearch * failures_;
  const bool has_few_nodes = needed_ != kNone && kOpeningsForAVisit * room_.other_nodes <= nodes_;
  return (units_nearly_decide_ || has_few_nodes) && spent <= nodes_;
}

Hints NodeBounds::hints_at(Time t) {
  if (openings_) return {openings_->useless_at(t)};
  // Best first meets a free leaf only once in so many full places, and pays dearly for each.
  constexpr Amount kStepsForASource = 16;
  const bool is_narrow = is_loose_ && needed_ != kNone &&
                         saturating_multiply(room_.leaves, room_.leaves) <=
                             saturating_multiply(kStepsForASource * nodes_, demand_.units);
  return {room_.full_nodes, is_narrow};
}

}  // namespace rq
