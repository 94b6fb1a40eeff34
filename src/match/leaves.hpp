#pragma once

#include "match/grant.hpp"

// Nearly all vertices are leaves among equal siblings, such as cores, or the one divisible pool of
// their type. Those are counted and taken in bulk, without an offer for each.

namespace rq {

inline bool takes_in_bulk(const Search& s, const Group& group, const Step& step) {
  // Stopping early tries the highest ids first, so only then is what it gathers also the best.
  const bool best_are_tried_first = !s.policy.stops_early || s.policy.highest_first;
  return (group.is_one_pool || (group.plain && best_are_tried_first)) && step.takes_any() &&
         s.policy.basis == Policy::Basis::kId;
}

/// The open leaves of a plain group, best first, or the units left in a lone pool.
class Leaves {
 public:
  Leaves(Search& s, const Group& group, const Step& step)
      : s_(s), step_(step), group_(group), parts_(s.tree.parts(group)) {}

  /// The units in each of the things counted.
  Amount size() const { return group_.is_one_pool ? 1 : group_.size; }

  Amount count() const {
    Amount count = 0;
    for (const Part& part : parts_) count += count_bits(open_in(part));
    if (!group_.is_one_pool || count == 0) return count;
    return s_.vacancy.left_in_pool({parts_[0].word, lowest_bit(parts_[0].mask)}, group_.size);
  }

  /// Pushes picks for the next `count`, of which there must be enough. Returns their merit.
  Merit take(Amount count, Merit node_score) {
    const Amount visits = group_.is_one_pool ? 1 : count;
    s_.effort.preorder_visits += visits;
    s_.effort.postorder_visits += visits;
    if (group_.is_one_pool) {
      s_.picks.push_back({parts_[0].mask, count, parts_[0].word, Pick::Hold::kPart});
      return s_.ranking.merit(parts_[0].word, parts_[0].mask, node_score);
    }

    const bool from_top = s_.policy.highest_first;
    Merit merit = 0;
    while (count > 0) {
      if (open_ == 0) {
        const Part& part = parts_[from_top ? parts_.size() - 1 - next_part_ : next_part_];
        ++next_part_;
        word_ = part.word;
        open_ = open_in(part);
        continue;
      }
      const Mask taken = from_top ? highest_bits(open_, count) : lowest_bits(open_, count);
      s_.picks.push_back({taken, 0, word_, hold_for(step_)});
      merit += s_.ranking.merit(word_, taken, node_score);
      open_ ^= taken;
      count -= count_bits(taken);
    }
    return merit;
  }

 private:
  Mask open_in(const Part& part) const {
    return part.mask & ~s_.vacancy.unmatchable(part.word, step_);
  }

  Search& s_;
  const Step& step_;
  const Group& group_;
  std::span<const Part> parts_;
  std::size_t next_part_ = 0;
  WordId word_ = kNone;
  Mask open_ = 0;
};

inline Granted grant_leaves(Search& s, BranchId parent, const Group& group, const Step& step,
                            const Count& count) {
  Leaves leaves(s, group, step);
  const Amount units = count.largest_within(leaves.count() * leaves.size());
  if (units == 0) return std::nullopt;
  return leaves.take(divide_rounding_up(units, leaves.size()), s.ranking.node_score(parent));
}

}  // namespace rq
