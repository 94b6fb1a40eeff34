#include "match/openings.hpp"

#include <algorithm>

namespace rq {

Openings::Openings(const Ledger& ledger, NodeNeed need, Rejections& rejections, Time duration)
    : tree_(ledger.tree()), holds_(ledger.holds()), need_(need), duration_(duration) {
  nodes_.reserve(tree_.facts(kNode).vertices);
  for (BranchId b = 0; b < tree_.branch_count(); ++b) {
    const Place place = tree_.branch(b).place;
    if (tree_.branch(b).type == kNode && !has(rejections.in(place.word), place.bit)) {
      nodes_.push_back({-1, b});
    }
  }
}

Time Openings::first_from(Time t) {
  if (static_cast<Amount>(nodes_.size()) < need_.nodes) return kHorizon;
  while (t < kHorizon) {
    Amount ready = 0;
    for (Node& node : nodes_) {
      for (Time from = t; node.opening < from && from < kHorizon;) {
        const Time opening = vertex_opening(tree_.branch(node.branch).place, *need_.step, from);
        if (opening == from || opening >= kHorizon) node.opening = opening;
        from = opening;
      }
      if (node.opening == t && ++ready == need_.nodes) return t;
    }
    const auto nth = nodes_.begin() + (need_.nodes - 1);
    std::ranges::nth_element(nodes_, nth, {}, &Node::opening);
    t = nth->opening;
  }
  return kHorizon;
}

Time Openings::vertex_opening(Place place, const Step& step, Time t) {
  if (has(holds_.down(place.word), place.bit)) return kHorizon;
  t = clear_from(place.word, only(place.bit), t);
  if (!tree_.is_branch(place)) return t;
  const BranchId b = tree_.branch_at(place);
  if (step.exclusive) {
    for (WordId w = tree_.branch(b).first_word; w < tree_.branch(b).end_of_words_below; ++w) {
      t = clear_from(w, kAllBits, t);
    }
  }
  for (const Step& below : step.with) t = entry_opening(b, below, 1, t);
  return t;
}

Time Openings::entry_opening(BranchId parent, const Step& step, Amount times, Time t) {
  if (t >= kHorizon || !step.scales.empty()) return t;
  const Amount units = saturating_multiply(times, step.count.min());
  if (step.is_slot()) {
    for (const Step& member : step.with) t = entry_opening(parent, member, units, t);
    return t;
  }
  const Group* const group = tree_.group(parent, step.type);
  const TypeFacts& facts = tree_.facts(step.type);
  const bool all_leaves = facts.leaves == facts.vertices;
  if (group == nullptr) {
    const Branch& branch = tree_.branch(parent);
    if (!all_leaves || facts.any_divisible) return t;
    return leaves_opening(branch.first_branch_below, branch.end_of_branches_below, step.type, units,
                          t);
  }
  if (!group->even) return t;
  const Part& first = tree_.parts(*group).front();
  if (group->is_one_pool) {
    const Place pool{first.word, lowest_bit(first.mask)};
    if (units > group->size) return kHorizon;
    if (!has(holds_.ever_shared_out(pool.word), pool.bit)) return t;
    return holds_.shares(pool).first_within(group->size - units, t, duration_);
  }
  return all_leaves ? leaves_opening(parent, parent + 1, step.type, units, t)
                    : branches_opening(*group, step, units, t);
}

Time Openings::branches_opening(const Group& group, const Step& step, Amount units, Time t) {
  const Amount wanted = divide_rounding_up(units, group.size);
  if (wanted > group.count) return kHorizon;
  // The stack of blockers serves here as one of openings.
  const std::size_t first = blockers_.size();
  for (const Part& part : tree_.parts(group)) {
    for (const unsigned bit : Bits{part.mask}) {
      const Time opening = vertex_opening({part.word, bit}, step, t);
      blockers_.push_back({opening, 0});
    }
  }
  const auto nth = blockers_.begin() + first + (wanted - 1);
  std::ranges::nth_element(blockers_.begin() + first, nth, blockers_.end(), {}, &Blocker::until);
  const Time opening = nth->until;
  blockers_.resize(first);
  return opening;
}

Time Openings::leaves_opening(BranchId first, BranchId end, TypeId type, Amount units, Time t) {
  const Window window = Window::from(t, duration_);
  const std::size_t base = blockers_.size();
  Amount spare = -units;
  int parts = 0;
  for (BranchId b = first; b < end; ++b) {
    const Group* const group = tree_.group(b, type);
    if (group == nullptr) continue;
    const Amount size = group->even ? group->size : tree_.facts(type).largest;
    for (Part part : tree_.parts(*group)) {
      part.mask &= ~holds_.down(part.word);
      spare = saturating_add(spare, saturating_multiply(size, count_bits(part.mask)));
      add_blockers(part, size, window);
      ++parts;
    }
  }

  const auto blockers = std::span(blockers_).subspan(base);
  if (parts > 1) std::ranges::sort(blockers, std::greater(), &Blocker::until);
  Time opening = spare < 0 ? kHorizon : t;
  for (auto blocker = blockers.begin(); blocker != blockers.end() && spare >= 0; ++blocker) {
    spare -= blocker->units;
    if (spare < 0) opening = blocker->until;
  }
  blockers_.resize(base);
  return opening;
}

/// Latest first: a start can pass a step only by lying beyond its end.
void Openings::add_blockers(const Part& part, Amount size, Window window) {
  const auto steps = holds_.held_over_time(part.word).from(window.start);
  std::size_t end = 0;
  while (end < steps.size() && steps[end].time < window.end) ++end;
  for (Mask open = part.mask; end-- > 0 && open != 0;) {
    const Mask busy = steps[end].value & open;
    if (busy != 0) {
      blockers_.push_back({steps[end + 1].time, saturating_multiply(size, count_bits(busy))});
    }
    open &= ~busy;
  }
}

Time Openings::clear_from(WordId word, Mask mask, Time t) const {
  const auto steps = holds_.held_over_time(word).from(t);
  Window window = Window::from(t, duration_);
  for (std::size_t i = 0; i < steps.size() && steps[i].time < window.end; ++i) {
    if ((steps[i].value & mask) != 0) window = Window::from(steps[i + 1].time, duration_);
  }
  return window.start;
}

}  // namespace rq
