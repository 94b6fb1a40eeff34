// The orders in which a search tries a branch's children. Each function takes `part_at(i)` for i
// below `parts`, in graph order, and `eligible(part)`, the children worth a visit. It calls
// `visit(place)` until that returns false.
#pragma once

#include <tuple>

#include "match/search/search.hpp"

namespace rq {

template <typename PartAt, typename Eligible, typename Visit>
void in_graph_order(std::size_t parts, PartAt part_at, Eligible eligible, Visit visit) {
  for (std::size_t i = 0; i < parts; ++i) {
    const Part part = part_at(i);
    for (const unsigned bit : Bits{eligible(part)}) {
      if (!visit(Place{part.word, bit})) return;
    }
  }
}

/// Returns whether to go on.
template <typename Visit>
bool visit_falling(WordId word, Mask children, Visit& visit) {
  for (; children != 0; children ^= only(highest_bit(children))) {
    if (!visit(Place{word, highest_bit(children)})) return false;
  }
  return true;
}

template <typename PartAt, typename Eligible, typename Visit>
void in_reverse_graph_order(std::size_t parts, PartAt part_at, Eligible eligible, Visit visit) {
  for (std::size_t i = parts; i-- > 0;) {
    const Part part = part_at(i);
    if (!visit_falling(part.word, eligible(part), visit)) return;
  }
}

/// A leaf is never weighed, and on the empty machine nothing has been.
inline Amount weight_of(const Search& s, Place place) {
  const bool weighed = s.tree.is_branch(place) && !s.vacancy.is_empty_machine();
  return weighed ? s.weights.of(s.tree.branch_at(place)) : kUnbounded;
}

/// By falling weight and serial, where serials do not follow graph order.
template <typename PartAt, typename Eligible, typename Visit>
void by_weight_and_serial(const Search& s, std::size_t parts, PartAt part_at, Eligible eligible,
                          Visit visit) {
  std::vector<std::tuple<Amount, std::int64_t, Place>> heap;
  in_graph_order(parts, part_at, eligible, [&](Place place) {
    heap.emplace_back(weight_of(s, place), s.tree.graph().serial(s.tree.vertex_at(place)), place);
    return true;
  });
  std::ranges::make_heap(heap);
  for (; !heap.empty() && visit(std::get<Place>(heap.front())); heap.pop_back()) {
    std::ranges::pop_heap(heap);
  }
}

/// The heaviest of some children in a word, among those of at most that weight; -1 if none is.
inline Weights::Ceiling heaviest_of(const Search& s, WordId w, Mask children, Amount limit) {
  const Word& word = s.tree.word(w);
  const Mask leaves = limit == kUnbounded ? children & ~word.branches : 0;
  const Mask branches = children & word.branches;
  const Weights::Ceiling heaviest =
      branches == 0 ? Weights::Ceiling{-1, 0} : s.weights.heaviest(w, branches, limit);
  if (leaves == 0) return heaviest;
  return {kUnbounded, leaves | (heaviest.weight == kUnbounded ? heaviest.branches : 0)};
}

/// A part whose children are next in line when nothing heavier is left.
struct WaitingPart {
  /// With no children, it is only a weight that none of them exceeds.
  Weights::Ceiling next;
  std::size_t index;

  bool operator<(const WaitingPart& other) const {
    return std::tie(next.weight, index) < std::tie(other.next.weight, other.index);
  }
};

/// By falling weight, then falling serial.
template <typename PartAt, typename Eligible, typename Visit>
void by_weight(const Search& s, BranchId parent, std::size_t parts, PartAt part_at,
               Eligible eligible, Visit visit) {
  if (!s.tree.branch(parent).serials_rise) {
    return by_weight_and_serial(s, parts, part_at, eligible, visit);
  }
  if (s.vacancy.is_empty_machine()) return in_reverse_graph_order(parts, part_at, eligible, visit);
  if (parts == 1) {
    const Part part = part_at(0);
    for (Mask rest = eligible(part); rest != 0;) {
      const Mask heaviest = heaviest_of(s, part.word, rest, kUnbounded).branches;
      if (!visit_falling(part.word, heaviest, visit)) return;
      rest ^= heaviest;
    }
    return;
  }

  // What was never weighed comes first, and is usually enough.
  std::vector<WaitingPart> waiting;
  for (std::size_t i = parts; i-- > 0;) {
    const Part part = part_at(i);
    if (s.not_failed(part) == 0) continue;
    const bool all_branches = (part.mask & ~s.tree.word(part.word).branches) == 0;
    Weights::Ceiling next{
        part.upper != kNone && all_branches ? s.weights.ceiling(part.upper).weight : kUnbounded, 0};
    if (next.weight == kUnbounded) next = heaviest_of(s, part.word, eligible(part), kUnbounded);
    if (next.weight == kUnbounded) {
      if (!visit_falling(part.word, next.branches, visit)) return;
      next = {kUnbounded - 1, 0};
    }
    if (waiting.empty()) waiting.reserve(i + 1);
    waiting.push_back({next, i});
  }

  std::make_heap(waiting.begin(), waiting.end());
  while (!waiting.empty() && waiting.front().next.weight >= 0) {
    std::pop_heap(waiting.begin(), waiting.end());
    Weights::Ceiling& next = waiting.back().next;
    const Part part = part_at(waiting.back().index);
    if (!visit_falling(part.word, next.branches, visit)) return;
    next = heaviest_of(s, part.word, eligible(part),
                       next.branches == 0 ? next.weight : next.weight - 1);
    std::push_heap(waiting.begin(), waiting.end());
  }
}

/// A group's children as the policy tries them: by weight, or else best first.
template <typename Eligible, typename Visit>
void in_policy_order(Search& s, BranchId parent, const Group& group, Eligible eligible,
                     Visit visit) {
  const std::span<const Part> parts = s.tree.parts(group);
  const auto part_at = [&](std::size_t i) { return parts[i]; };
  if (s.stops_early) return by_weight(s, parent, parts.size(), part_at, eligible, visit);
  if (s.ranking.in_bit_order(group)) {
    if (s.policy.highest_first) {
      return in_reverse_graph_order(parts.size(), part_at, eligible, visit);
    }
    return in_graph_order(parts.size(), part_at, eligible, visit);
  }
  for (const Place place : s.ranking.best_first(group)) {
    const Part alone{only(place.bit), place.word, s.tree.word(place.word).upper};
    if (eligible(alone) != 0 && !visit(place)) return;
  }
}

}  // namespace rq
