// Walks and lists what a placement has in the tree: post-order, children in graph order.
#pragma once

#include <span>

#include "ledger/placement.hpp"

namespace rq {

/// One vertex of a placement, or several neighbouring leaves of one run.
struct Stop {
  Place place;
  const Run& run;
  int count;
  /// Of each vertex: its size, or the part taken of a divisible pool.
  Amount amount;
  std::uint32_t depth;
  bool exclusive;
};

class PlacementWalk {
 public:
  PlacementWalk(const Tree& tree, const Placement& placement)
      : tree_(tree),
        placement_(placement),
        next_(placement.cuts.data()),
        end_(next_ + placement.cuts.size()) {}

  /// Calls `stop(Stop)` for the branch's children. Before one that is a branch it calls
  /// `descend(BranchId)`, which must either walk below that or skip it.
  template <typename Descend, typename Visit>
  void walk_below(const Branch& branch, Descend descend, Visit stop) {
    const Cut* const first = next_;
    while (next_ != end_ && next_->word < branch.end_word) ++next_;
    for (const Cut& cut : std::span(first, next_)) {
      const Word& word = tree_.word(cut.word);
      for (Mask rest = cut.shown; rest != 0;) {
        const Place place{cut.word, lowest_bit(rest)};
        const Run& run = tree_.run_at(place);
        const bool exclusive = has(cut.exclusive, place.bit);
        if (has(word.branches, place.bit)) {
          descend(tree_.branch_at(place));
          stop(Stop{place, run, 1, run.size, branch.child_depth, exclusive});
          rest &= rest - 1;
          continue;
        }
        const Mask leaves =
            exclusive ? lowest_stretch(rest & cut.exclusive & run.mask) : only(place.bit);
        const Amount amount = exclusive ? run.size : next_share(place);
        stop(Stop{place, run, count_bits(leaves), amount, branch.child_depth, true});
        rest &= ~leaves;
      }
    }
  }

  /// The cuts that are yet to be walked begin here.
  const Cut* position() const { return next_; }

  /// Skips what lies below `b`, if that is the same as lay below `earlier`, in these cuts.
  bool skip_if_same(BranchId b, BranchId earlier, std::span<const Cut> earlier_cuts) {
    if (tree_.likeness(b) != tree_.likeness(earlier) || !placement_.shares.empty() ||
        end_ - next_ < std::ssize(earlier_cuts)) {
      return false;
    }
    const WordId shift = tree_.branch(b).first_word - tree_.branch(earlier).first_word;
    const Cut* own = next_;
    for (const Cut& cut : earlier_cuts) {
      if (own->word != cut.word + shift || own->shown != cut.shown ||
          own->exclusive != cut.exclusive) {
        return false;
      }
      ++own;
    }
    if (own != end_ && own->word < tree_.branch(b).end_of_words_below) return false;
    next_ = own;
    return true;
  }

 private:
  /// Pools mostly come in the order of their shares.
  Amount next_share(Place place) {
    const std::vector<Share>& shares = placement_.shares;
    if (share_ == shares.end() || share_->place != place) {
      share_ = std::ranges::lower_bound(shares, place, {}, &Share::place);
    }
    return share_ != shares.end() && share_->place == place ? share_++->amount : 0;
  }

  const Tree& tree_;
  const Placement& placement_;
  const Cut* next_;
  const Cut* end_;
  std::vector<Share>::const_iterator share_ = placement_.shares.begin();
};

/// Replaces `listing` with the placement as writers take it. What it holds outside the tree is
/// listed under the first of the `auxiliary` subsystems that has it, and otherwise left out.
void list_placement(const Tree& tree, const Placement& placement,
                    std::span<const SubsystemId> auxiliary, Listing& listing);

}  // namespace rq
