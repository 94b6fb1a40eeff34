#include "match/openings.hpp"

#include <algorithm>

namespace rq {

Openings::Openings(const Ledger& ledger, NodeNeed need, Rejections& rejections, Time duration)
    : tree_(ledger.tree()), holds_(ledger.holds()), need_(need), duration_(duration) {
  nodes_.reserve(tree_.facts(kNode).vertices);
  later_openings_.reserve(nodes_.capacity());
  for (BranchId b = 0; b < tree_.branch_count(); ++b) {
    const Place place = tree_.branch(b).place;
    if (tree_.branch(b).type == kNode && !has(rejections.in(place.word), place.bit)) {
      nodes_.push_back({-1, -1, b});
    }
  }
}

Time Openings::first_from(Time t) {
  if (static_cast<Amount>(nodes_.size()) < need_.nodes) return kHorizon;
  while (t < kHorizon) {
    Amount missing = need_.nodes;
    later_openings_.clear();
    for (Node& node : nodes_) {
      if (node.open_until < t) find_opening(node, t);
      if (node.opening > t) {
        later_openings_.push_back(node.opening);
      } else if (--missing == 0) {
        return t;
      }
    }
    const auto nth = later_openings_.begin() + (missing - 1);
    std::ranges::nth_element(later_openings_, nth);
    t = *nth;
  }
  return kHorizon;
}

void Openings::find_opening(Node& node, Time t) {
  do {
    open_until_ = kHorizon;
    t = vertex_opening(tree_.branch(node.branch).place, *need_.step, t);
  } while (t > open_until_ && t < kHorizon);
  node.opening = t;
  node.open_until = t < kHorizon ? open_until_ : kHorizon;
}

Time Openings::vertex_opening(Place place, const Step& step, Time t) {
  if (has(holds_.down(place.word), place.bit)) return kHorizon;
  t = word_opening(place.word, only(place.bit), 0, t);
  if (!tree_.is_branch(place)) return t;
  const BranchId b = tree_.branch_at(place);
  if (step.exclusive) {
    for (WordId w = tree_.branch(b).first_word; w < tree_.branch(b).end_of_words_below; ++w) {
      t = word_opening(w, kAllBits, 0, t);
    }
  }
  if (const std::optional<Time> opening = orders_opening(b, step, t)) return *opening;
  open_until_ = std::min(open_until_, t);
  for (const Step& below : step.with) t = entry_opening(b, below, 1, t);
  return t;
}

std::optional<Time> Openings::orders_opening(BranchId parent, const Step& step, Time t) {
  if (step.leaf_orders.empty() && !step.with.empty()) return std::nullopt;
  for (const LeafOrder& order : step.leaf_orders) {
    const Group* const group = tree_.group(parent, order.type);
    if (group == nullptr || !group->plain || tree_.parts(*group).size() > 1) return std::nullopt;
    const Part& part = tree_.parts(*group).front();
    const Mask up = part.mask & ~holds_.down(part.word);
    const Amount spare = count_bits(up) - order.leaves(group->size);
    if (spare < 0) return kHorizon;
    t = word_opening(part.word, up, spare, t);
  }
  return t;
}

Time Openings::entry_opening(BranchId parent, const Step& step, Amount times, Time t) {
  if (t >= kHorizon || !step.scales.empty() || step.is_optional) return t;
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

Time Openings::word_opening(WordId word, Mask mask, Amount spare, Time t) {
  const auto steps = holds_.held_over_time(word).from(t);
  // The steps from `first` up to `end` lie in the window.
  for (std::size_t first = 0, end = 0;;) {
    const Time window_end = Window::from(t, duration_).end;
    while (end < steps.size() && steps[end].time < window_end) ++end;
    std::size_t passed = end;
    for (Mask busy = 0; passed > first; --passed) {
      busy |= steps[passed - 1].value & mask;
      if (count_bits(busy) > spare) break;
    }
    if (passed == first) {
      if (end < steps.size() && window_end < kHorizon) {
        open_until_ = std::min(open_until_, steps[end].time - duration_);
      }
      return t;
    }
    first = passed;
    t = steps[first].time;
  }
}

}  // namespace rq
