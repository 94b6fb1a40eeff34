#include "match/sources.hpp"

#include "match/slots.hpp"

namespace rq {
namespace {

/// As Branch::types_below: what must lie below a branch for the step to arise there.
Mask types_needed(const Step& step) {
  if (!step.is_slot()) return only(step.type % 64);
  Mask types = 0;
  for (const Step& member : step.with) types |= types_needed(member);
  return types;
}

class SourceFinder {
 public:
  SourceFinder(Search& s, const Step& top, const Step& step)
      : s_(s), top_(top), step_(step), types_needed_(types_needed(step)) {}

  Sources find() {
    sources_.index_of.assign(s_.tree.branch_count(), kNone);
    sources_.by_load = s_.policy.by_load();
    if (step_.is_slot()) {
      sources_.branches.reserve(s_.tree.branch_count());
      bounds_.reserve(s_.tree.branch_count());
    }
    visit(Tree::kTop);
    sources_.on_any_machine = Tournament(std::move(bounds_));
    return std::move(sources_);
  }

 private:
  /// The merit of a holder's best slot is `base`, and its node's score once for each vertex.
  struct SlotBound {
    Merit base = kMostMerit;
    Amount vertices = 0;
  };

  void visit(BranchId b) {
    if (step_.is_slot()) {
      if (holds_slot(s_, b, step_)) {
        slot_bound_ = slot_bound(b);
        return add_holder(b);
      }
    } else if (nodes_are_sources(s_, step_)) {
      if (s_.tree.branch(b).type == kNode) return add(b, kMostMerit);
    } else if (const Group* const group = s_.tree.group(b, step_.type)) {
      add(b, s_.ranking.merit(s_.ranking.best_of(*group), s_.ranking.node_score(b)));
      if (s_.tree.groups(b).size() == 1) return;
    }
    const Branch& branch = s_.tree.branch(b);
    for (BranchId child = branch.first_branch_below;
         child < branch.end_of_branches_below && s_.tree.branch(child).parent == b; ++child) {
      if (child == last_holder_ + 1 && s_.tree.branch(child).is_like_previous) {
        add_holder(child);
      } else if (is_worth_a_visit(s_.tree.branch(child))) {
        visit(child);
      }
    }
  }

  bool is_worth_a_visit(const Branch& branch) const {
    if (branch.type == kNode && nodes_are_sources(s_, step_)) return true;
    return (branch.types_below & types_needed_) == types_needed_ && !is_matched(branch.type);
  }

  /// A vertex of a top entry's type is not passed through.
  bool is_matched(TypeId type) const {
    if (top_.with_competes) return type == step_.type;
    return std::ranges::any_of(top_.with, [&](const Step& step) { return step.type == type; });
  }

  void add(BranchId b, Merit bound) {
    sources_.index_of[b] = sources_.branches.size();
    sources_.branches.push_back(b);
    bounds_.push_back(s_.policy.by_load() ? kMostMerit : bound);
  }

  void add_holder(BranchId b) {
    last_holder_ = b;
    const Merit node_merit = s_.ranking.merit_of_score(s_.ranking.node_score(b));
    add(b, slot_bound_.base + slot_bound_.vertices * node_merit);
  }

  /// Exact on the empty machine where ids are consecutive.
  SlotBound slot_bound(BranchId holder) const {
    if (!step_.shapes.empty() || step_.with_competes || !s_.ranking.by_id()) return {};
    SlotBound bound{s_.ranking.merit_of_score(1), 0};
    for (const Step& member : step_.with) {
      const Group* const group = s_.tree.group(holder, member.type);
      if (group == nullptr || !member.count.is_fixed() || !member.scales.empty()) return {};
      if (!group->even && !member.is_divisible) return {};
      // Of divisible pools, only a bundle's first one scores.
      const Amount offers =
          member.is_divisible
              ? 1
              : std::min<Amount>(divide_rounding_up(member.count.min(), group->size), group->count);
      bound.base += offers * s_.ranking.merit(s_.ranking.best_of(*group), 0);
      if (group->ordered) bound.base -= offers * (offers - 1) / 2;
      bound.vertices += offers;
    }
    return bound;
  }

  Search& s_;
  const Step& top_;
  const Step& step_;
  Mask types_needed_;
  Sources sources_;
  std::vector<Merit> bounds_;
  /// Holders that are alike share a bound.
  BranchId last_holder_ = kNone;
  SlotBound slot_bound_;
};

}  // namespace

Sources find_sources(Search& s, const Step& top, const Step& step) {
  return SourceFinder(s, top, step).find();
}

}  // namespace rq
