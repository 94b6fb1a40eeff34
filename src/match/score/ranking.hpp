// The policy's opinion of vertices. It depends on the graph alone.
#pragma once

#include <unordered_map>
#include <vector>

#include "graph/tree.hpp"
#include "match/score/policy.hpp"

namespace rq {

/// A score, negated if the policy wants the lowest, so that more merit is always better. Wide
/// enough to add up any 64-bit ids.
__extension__ using Merit = __int128;

inline constexpr Merit kMostMerit = Merit{1} << 126;

class Ranking {
 public:
  Ranking(const Tree& tree, const Policy& policy)
      : tree_(tree),
        policy_(policy),
        memory_type_(tree.graph().find_type("memory").value_or(kNone)) {}

  Merit merit_of_score(Merit score) const { return policy_.highest_first ? score : -score; }

  /// What every child of the branch scores for lying below a node.
  Merit node_score(BranchId parent) const {
    const BranchId node = tree_.branch(parent).node;
    if (!policy_.node_centric || node == kNone) return 0;
    const Branch& branch = tree_.branch(node);
    const std::int64_t spread = tree_.graph().serial(branch.vertex) % 10000 - 1;
    const Merit id = tree_.run_at(branch.place).id(branch.place.bit);
    return (id + 2) * 10000 + (spread < 0 ? -spread : spread);
  }

  Merit node_merit(BranchId parent) const { return merit_of_score(node_score(parent)); }
  bool scores_nodes() const { return policy_.node_centric; }

  Merit merit(Place place, Merit node_score) const {
    return merit(place, tree_.run_at(place), node_score);
  }
  Merit merit(Place place, const Run& its_run, Merit node_score) const {
    if (!by_id()) return merit_of_score(performance_score(place));
    return merit_of_score(Merit{its_run.id(place.bit)} + 2 + node_score);
  }

  /// The sum over some children in one word. Only for a policy `by_id`.
  Merit merit(WordId word, Mask mask, Merit node_score) const {
    Merit score = (node_score + 2) * count_bits(mask);
    while (mask != 0) {
      const Run& run = tree_.run_at({word, lowest_bit(mask)});
      const Mask stretch = lowest_stretch(mask & run.mask);
      const int count = count_bits(stretch);
      score += Merit{run.id(lowest_bit(stretch))} * count + count * (count - 1) / 2;
      mask &= ~stretch;
    }
    return merit_of_score(score);
  }

  /// kNone if the graph has none.
  TypeId memory_type() const { return memory_type_; }
  bool by_id() const { return policy_.basis != Policy::Basis::kPerformanceClass; }
  /// Whether the group's bits, read from one end, are in rank order.
  bool in_bit_order(const Group& group) const { return group.ordered && by_id(); }
  /// Any group, best first, with ties in graph order.
  std::span<const Place> best_first(const Group& group);
  Place best_of(const Group& group);

  /// Call when a property has changed.
  void forget() { orders_.clear(); }

 private:
  Merit performance_score(Place place) const;

  const Tree& tree_;
  const Policy& policy_;
  TypeId memory_type_;
  std::unordered_map<const Group*, std::vector<Place>> orders_;
};

}  // namespace rq
