#include "match/search/sources.hpp"

#include "match/search/slots.hpp"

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

  /// One member of each family speaks for all.
  std::vector<SourceFamily> find() && {
    const std::span<const EquivalenceClasses::Family> families = s_.classes->families();
    std::vector<char> is_passed_through(families.size());
    for (FamilyId f = 0; f < families.size(); ++f) {
      if (f > 0 && is_passed_through[families[f].parent] == 0) continue;
      const BranchId b = s_.classes->at(families[f].first);
      if (f > 0 && !is_worth_a_visit(s_.tree.branch(b))) continue;
      is_passed_through[f] = visit(f, b) ? 1 : 0;
    }
    return std::move(sources_);
  }

 private:
  /// Returns whether offers may also arise further down.
  bool visit(FamilyId family, BranchId b) {
    if (step_.is_slot()) {
      if (!holds_slot(s_, b, step_)) return true;
      sources_.push_back(bound_for_slots(family, b));
      return false;
    }
    if (nodes_are_sources(s_, step_)) {
      if (s_.tree.branch(b).type != kNode) return true;
      sources_.push_back({family});
      return false;
    }
    if (const Group* const group = s_.tree.group(b, step_.type)) {
      sources_.push_back(s_.policy.by_load() ? SourceFamily{family}
                                             : SourceFamily{family, best_merit_in(*group), 1});
    }
    return true;
  }

  Merit best_merit_in(const Group& group) const {
    return s_.ranking.merit(s_.ranking.best_of(group), 0);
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

  /// Exact on the empty machine where ids are consecutive.
  SourceFamily bound_for_slots(FamilyId family, BranchId holder) const {
    if (!step_.shapes.empty() || step_.with_competes || !s_.ranking.by_id() ||
        s_.policy.by_load()) {
      return {family};
    }
    SourceFamily bound{family, s_.ranking.merit_of_score(1), 0};
    for (const Step& member : step_.with) {
      const Group* const group = s_.tree.group(holder, member.type);
      if (group == nullptr || !member.count.is_fixed() || !member.scales.empty()) return {family};
      if (!group->even && !member.is_divisible) return {family};
      // Of divisible pools, only a bundle's first one scores.
      const Amount offers =
          member.is_divisible
              ? 1
              : std::min<Amount>(divide_rounding_up(member.count.min(), group->size), group->count);
      bound.base += offers * best_merit_in(*group);
      if (group->ordered) bound.base -= offers * (offers - 1) / 2;
      bound.vertices += offers;
    }
    return bound;
  }

  Search& s_;
  const Step& top_;
  const Step& step_;
  Mask types_needed_;
  std::vector<SourceFamily> sources_;
};

}  // namespace

std::vector<SourceFamily> find_sources(Search& s, const Step& top, const Step& step) {
  return SourceFinder(s, top, step).find();
}

}  // namespace rq
