#include "ledger/weights.hpp"

#include <algorithm>

namespace rq {

void Weights::weigh(const Placement& placement, bool is_booked, const Filters& filters,
                    std::vector<Change>* changes) {
  for (const Cut& cut : placement.cuts) {
    const Word& word = tree_->word(cut.word);
    if ((cut.shown & word.branches) == 0) continue;
    for (const unsigned bit : Bits{cut.shown & word.branches}) {
      const BranchId b = tree_->branch_at({cut.word, bit});
      const std::span<const TypeId> tracked = filters.tracked_at(tree_->branch(b).type);
      if (tracked.empty()) continue;
      const Amount weight = std::max<Amount>(filters.free_below(b, tracked.back()), 0);
      if (weight == weights_[b]) continue;
      // A socket has no nodes to count, and is weighed only when some of it is booked.
      if (weight == 0 && !tree_->has_below(b, tracked.back()) &&
          (!is_booked ||
           (has(cut.exclusive, bit) && !placement.takes_children_of(tree_->branch(b))))) {
        continue;
      }
      if (changes != nullptr) changes->push_back({b, weights_[b]});
      weights_[b] = weight;
    }
    renew_ceiling(word);
  }
}

void Weights::set(BranchId b, Amount weight) {
  weights_[b] = weight;
  renew_ceiling(tree_->word(tree_->branch(b).place.word));
}

void Weights::renew_ceiling(const Word& word) {
  if (word.upper == kNone) return;
  Amount heaviest = 0;
  const BranchId end = word.first_branch + count_bits(word.branches);
  for (BranchId b = word.first_branch; b < end && heaviest != kUnbounded; ++b) {
    heaviest = std::max(heaviest, weights_[b]);
  }
  ceilings_[word.upper] = heaviest;
}

}  // namespace rq
