// The order in which policies that stop early try children. Weights are history, not state: a
// booking sets them and a cancel leaves them alone.
#pragma once

#include "ledger/prune_filters.hpp"

namespace rq {

class Weights {
 public:
  struct Change {
    BranchId branch;
    Amount before;
  };

  /// The greatest weight in a word, and the branches that have it.
  struct Ceiling {
    Amount weight = kUnbounded;
    Mask branches = kAllBits;

    void count_in(unsigned bit, Amount its_weight) {
      if (its_weight > weight) *this = {its_weight, 0};
      branches = its_weight == weight ? branches | only(bit) : branches & ~only(bit);
    }
  };

  explicit Weights(const Tree& tree)
      : tree_(&tree),
        weights_(tree.branch_count(), kUnbounded),
        ceilings_(tree.upper_word_count()),
        answers_(tree.upper_word_count()),
        settled_(tree.word_count()) {}

  Amount of(BranchId b) const { return weights_[b]; }
  /// For branches of one likeness.
  bool are_alike_below(const Branch& a, const Branch& b) const {
    for (BranchId i = a.first_branch_below, j = b.first_branch_below;
         i < a.end_of_branches_below;) {
      if (weights_[i++] != weights_[j++]) return false;
    }
    return true;
  }
  const Ceiling& ceiling(std::uint32_t upper) const { return ceilings_[upper]; }
  /// The heaviest of some branches of a word, among those of at most that weight; -1 if none is.
  Ceiling heaviest(WordId w, Mask branches, Amount limit) const {
    const std::uint32_t upper = tree_->word(w).upper;
    if (upper == kNone) return heaviest_by_looking(w, branches, limit);
    const Ceiling& all = ceilings_[upper];
    if (all.weight <= limit && (all.branches & branches) != 0) {
      return {all.weight, all.branches & branches};
    }
    Answer& last = answers_[upper];
    if (last.branches != branches) last = {branches, heaviest_by_looking(w, branches, kUnbounded)};
    return last.heaviest.weight <= limit ? last.heaviest : heaviest_by_looking(w, branches, limit);
  }

  /// Weighs the branches that a placement goes through, noting the old weights in `changes` unless
  /// that is null.
  void weigh(const Placement& placement, bool is_booked, const PruneFilters& filters,
             std::vector<Change>* changes);
  void set(BranchId b, Amount weight);

  bool operator==(const Weights& other) const { return weights_ == other.weights_; }

 private:
  /// Where the heaviest of a word are of no use to a request, such as nodes with a taint, it asks
  /// about the same others again and again.
  struct Answer {
    Mask branches = 0;
    Ceiling heaviest = {-1, 0};
  };

  Ceiling heaviest_by_looking(WordId w, Mask branches, Amount limit) const {
    Ceiling heaviest{-1, 0};
    for (const unsigned bit : Bits{branches}) {
      const Amount weight = weights_[tree_->branch_at({w, bit})];
      if (weight >= heaviest.weight && weight <= limit) heaviest.count_in(bit, weight);
    }
    return heaviest;
  }
  void change(Place place, BranchId b, Amount weight);
  /// Finds the next, if no branch is left at the ceiling.
  void renew_ceiling(const Word& word);

  const Tree* tree_;
  std::vector<Amount> weights_;
  std::vector<Ceiling> ceilings_;
  mutable std::vector<Answer> answers_;
  /// By word: the branches that have nothing to count, and were given their weight of 0.
  std::vector<Mask> settled_;
};

}  // namespace rq
