#include "match/search/openings.hpp"

namespace rq {

Openings::Openings(const Ledger& ledger, NodeNeed need, Rejections& rejections, Time from,
                   Time duration)
    : tree_(ledger.tree()), holds_(ledger.holds()), need_(need), duration_(duration) {
  add_nodes_below(Tree::kTop, rejections, from);
}

void Openings::add_nodes_below(BranchId parent, Rejections& rejections, Time from) {
  for (const Group& group : tree_.groups(parent)) {
    for (const Part& part : tree_.parts(group)) {
      const Mask open = part.mask & ~holds_.down(part.word) & ~rejections.in(part.word);
      if (group.type == kNode) add_nodes(part.word, open, from);
      if (!tree_.nests(group.type, kNode)) continue;
      for (const unsigned bit : Bits{open & tree_.word(part.word).branches}) {
        add_nodes_below(tree_.branch_at({part.word, bit}), rejections, from);
      }
    }
  }
}

void Openings::add_nodes(WordId word, Mask nodes, Time from) {
  Mask held_as_previous = nodes << 1;
  for (const auto& step : holds_.held_over_time(word).from(from)) {
    held_as_previous &= ~(step.value ^ step.value << 1);
  }
  for (const unsigned bit : Bits{nodes}) {
    const BranchId b = tree_.branch_at({word, bit});
    if (has(held_as_previous, bit) && tree_.likeness(b) == tree_.likeness(b - 1) &&
        holds_.are_alike_below(tree_.branch(b), tree_.branch(b - 1))) {
      ++nodes_.back().count;
    } else {
      nodes_.push_back({-1, -1, b, 1});
    }
  }
  node_count_ += count_bits(nodes);
}

Time Openings::first_from(Time t) {
  if (node_count_ < need_.nodes) return kHorizon;
  while (t < kHorizon) {
    Amount missing = need_.nodes;
    busy_nodes_.clear();
    for (Nodes& nodes : nodes_) {
      if (nodes.open_until < t) find_opening(nodes, t);
      if (nodes.opening > t) {
        busy_nodes_.push_back({nodes.opening, nodes.count});
      } else if ((missing -= nodes.count) <= 0) {
        return t;
      }
    }
    t = time_to_free(busy_nodes_, missing);
  }
  return kHorizon;
}

Time Openings::time_to_free(std::span<Blocker> blockers, Amount units) {
  while (blockers.size() > 1) {
    // Each has a unit at least, so that no more than `units` of them matter.
    const std::size_t earlier = std::min<std::size_t>(blockers.size() / 2, units);
    std::ranges::nth_element(blockers, blockers.begin() + earlier, {}, &Blocker::until);
    Amount freed = 0;
    for (const Blocker& blocker : blockers.first(earlier)) freed += blocker.units;
    blockers = freed >= units ? blockers.first(earlier) : blockers.subspan(earlier);
    if (freed < units) units -= freed;
  }
  return blockers.front().until;
}

void Openings::find_opening(Nodes& nodes, Time t) {
  do {
    open_until_ = kHorizon;
    t = vertex_opening(tree_.branch(nodes.first).place, *need_.step, t);
  } while (t > open_until_ && t < kHorizon);
  nodes.opening = t;
  nodes.open_until = t < kHorizon ? open_until_ : kHorizon;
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
  const std::size_t first = blockers_.size();
  for (const Part& part : tree_.parts(group)) {
    for (const unsigned bit : Bits{part.mask}) {
      const Time opening = vertex_opening({part.word, bit}, step, t);
      blockers_.push_back({opening, 1});
    }
  }
  const Time opening = time_to_free(std::span(blockers_).subspan(first), wanted);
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
