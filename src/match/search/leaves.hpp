// Nearly all vertices are leaves among equal siblings, such as cores, or the one divisible pool of
// their type. Those are counted and taken in bulk, without an offer for each.
#pragma once

#include "match/search/grant.hpp"

namespace rq {

inline bool is_bulk(const Search& s, const Group& group) {
  // Stopping early tries the highest ids first, so only then is what it gathers also the best.
  const bool best_are_tried_first = !s.policy.stops_early || s.policy.highest_first;
  return (group.is_one_pool || (group.plain && best_are_tried_first)) &&
         s.policy.basis == Policy::Basis::kId;
}

inline bool takes_in_bulk(const Search& s, const Group& group, const Step& step) {
  return is_bulk(s, group) && step.takes_any();
}

inline Mask best_bits(const Search& s, Mask open, Amount count) {
  return s.policy.highest_first ? highest_bits(open, count) : lowest_bits(open, count);
}

/// Pushes the picks for an order, and returns whether they are enough. The group must be bulk.
inline bool fill_order(Search& s, const Group& group, const LeafOrder& order) {
  const std::span<const Part> parts = s.tree.parts(group);
  if (group.is_one_pool) {
    const Place pool{parts[0].word, lowest_bit(parts[0].mask)};
    const Amount units = order.leaves(1);
    s.picks.push_back({parts[0].mask, units, pool.word, Pick::Hold::kPart});
    return !has(s.vacancy.unmatchable(pool.word, order.exclusive), pool.bit) &&
           s.vacancy.left_in_pool(pool, group.size) >= units;
  }
  Amount missing = order.leaves(group.size);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[s.policy.highest_first ? parts.size() - 1 - i : i];
    const Mask open = part.mask & ~s.vacancy.unmatchable(part.word, order.exclusive);
    if (open == 0) continue;
    const Mask taken = best_bits(s, open, missing);
    s.picks.push_back(
        {taken, 0, part.word, order.exclusive ? Pick::Hold::kExclusive : Pick::Hold::kShared});
    missing -= count_bits(taken);
    if (missing == 0) return true;
  }
  return false;
}

/// Grants a step's `leaf_orders` from a vertex. Empty if its leaves cannot be taken in bulk.
inline std::optional<bool> fill_orders(Search& s, BranchId parent, const Step& step) {
  const Search::Mark start = s.mark();
  for (const LeafOrder& order : step.leaf_orders) {
    const Group* const group = s.tree.group(parent, order.type);
    const bool in_bulk = group != nullptr && is_bulk(s, *group);
    if (in_bulk && fill_order(s, *group, order)) continue;
    s.rewind(start);
    return in_bulk ? std::optional(false) : std::nullopt;
  }
  for (const Pick& pick : s.picks_since(start)) s.effort.count_taken(count_bits(pick.mask));
  return true;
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
    s_.effort.count_taken(group_.is_one_pool ? 1 : count);
    if (group_.is_one_pool) {
      s_.push_pick(step_, parts_[0].word, parts_[0].mask, count, Pick::Hold::kPart);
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
      const Mask taken = best_bits(s_, open_, count);
      s_.push_pick(step_, word_, taken, 0, hold_for(step_));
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
