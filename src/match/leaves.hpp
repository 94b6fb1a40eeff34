#pragma once

#include "match/grant.hpp"

// Nearly all vertices are leaves among equal siblings, such as cores. Those are counted and taken
// as bits, without an offer for each.

namespace rq {

inline bool takes_as_bits(const Search& s, const Group& group, const Step& step) {
  // Stopping early tries the highest ids first, so only then is what it gathers also the best.
  const bool best_are_tried_first = !s.policy.stops_early || s.policy.highest_first;
  return group.plain && step.takes_any() && s.policy.basis == Policy::Basis::kId &&
         best_are_tried_first;
}

/// The open leaves of a plain group, best first.
class Leaves {
 public:
  Leaves(Search& s, const Group& group, const Step& step)
      : s_(s), step_(step), parts_(s.tree.parts(group)) {}

  Amount count() const {
    Amount count = 0;
    for (const Part& part : parts_) count += count_bits(open_in(part));
    return count;
  }

  /// Pushes picks for the next `count`, of which there must be enough. Returns their merit.
  Merit take(Amount count, Merit node_score) {
    s_.effort.preorder_visits += count;
    s_.effort.postorder_visits += count;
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
  std::span<const Part> parts_;
  std::size_t next_part_ = 0;
  WordId word_ = kNone;
  Mask open_ = 0;
};

inline Granted grant_leaves(Search& s, BranchId parent, const Group& group, const Step& step,
                            const Count& count) {
  Leaves leaves(s, group, step);
  const Amount units = count.largest_within(leaves.count() * group.size);
  if (units == 0) return std::nullopt;
  return leaves.take(divide_rounding_up(units, group.size), s.ranking.node_score(parent));
}

}  // namespace rq
