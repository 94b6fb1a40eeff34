#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "match/search.hpp"

// The orders in which a search tries a branch's children. Each function takes `part_at(i)` for i
// below `parts`, in graph order, and `eligible(part)`, the children worth a visit. It calls
// `visit(place)` until that returns false.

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

template <typename PartAt, typename Eligible, typename Visit>
void in_reverse_graph_order(std::size_t parts, PartAt part_at, Eligible eligible, Visit visit) {
  for (std::size_t i = parts; i-- > 0;) {
    const Part part = part_at(i);
    for (Mask rest = eligible(part); rest != 0; rest ^= only(highest_bit(rest))) {
      if (!visit(Place{part.word, highest_bit(rest)})) return;
    }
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

/// By falling weight, then falling serial: one sweep from the last child down for each weight,
/// which skips the words that have nothing so heavy.
template <typename PartAt, typename Eligible, typename Visit>
void by_weight(const Search& s, BranchId parent, std::size_t parts, PartAt part_at,
               Eligible eligible, Visit visit) {
  if (!s.tree.branch(parent).serials_rise) {
    return by_weight_and_serial(s, parts, part_at, eligible, visit);
  }
  if (s.vacancy.is_empty_machine()) return in_reverse_graph_order(parts, part_at, eligible, visit);

  for (Amount level = kUnbounded; level >= 0;) {
    Amount next_level = -1;
    for (std::size_t i = parts; i-- > 0;) {
      const Part part = part_at(i);
      if (s.not_failed(part) == 0) continue;
      if (part.upper != kNone && s.weights.ceiling(part.upper) < level &&
          (part.mask & ~s.tree.word(part.word).branches) == 0) {
        next_level = std::max(next_level, s.weights.ceiling(part.upper));
        continue;
      }
      for (Mask rest = eligible(part); rest != 0; rest ^= only(highest_bit(rest))) {
        const Place place{part.word, highest_bit(rest)};
        const Amount weight = weight_of(s, place);
        if (weight < level) {
          next_level = std::max(next_level, weight);
        } else if (weight == level && !visit(place)) {
          return;
        }
      }
    }
    level = next_level;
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
    if (s.policy.highest_first)
      return in_reverse_graph_order(parts.size(), part_at, eligible, visit);
    return in_graph_order(parts.size(), part_at, eligible, visit);
  }
  for (const Place place : s.ranking.best_first(group)) {
    const Part alone{only(place.bit), place.word, s.tree.word(place.word).upper};
    if (eligible(alone) != 0 && !visit(place)) return;
  }
}

}  // namespace rq
