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
        ceilings_(tree.upper_word_count()) {}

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

  /// Weighs the branches that a placement goes through, noting the old weights in `changes` unless
  /// that is null.
  void weigh(const Placement& placement, bool is_booked, const PruneFilters& filters,
             std::vector<Change>* changes);
  void set(BranchId b, Amount weight);

  bool operator==(const Weights& other) const { return weights_ == other.weights_; }

 private:
  void change(Place place, BranchId b, Amount weight);
  /// Finds the next, if no branch is left at the ceiling.
  void renew_ceiling(const Word& word);

  const Tree* tree_;
  std::vector<Amount> weights_;
  std::vector<Ceiling> ceilings_;
};

}  // namespace rq
