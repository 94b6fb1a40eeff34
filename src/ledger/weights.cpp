#include "ledger/weights.hpp"

#include <algorithm>

namespace rq {

void Weights::weigh(const Placement& placement, bool is_booked, const PruneFilters& filters,
                    std::vector<Change>* changes) {
  for (const Cut& cut : placement.cuts) {
    const Word& word = tree_->word(cut.word);
    const Mask branches = cut.shown & word.branches & ~settled_[cut.word];
    if (branches == 0) continue;
    for (const unsigned bit : Bits{branches}) {
      const BranchId b = tree_->branch_at({cut.word, bit});
      const std::span<const TypeId> tracked = filters.tracked_at(tree_->branch(b).type);
      if (tracked.empty()) continue;
      const Amount weight = std::max<Amount>(filters.free_below(b, tracked.back()), 0);
      if (weight == weights_[b]) continue;
      // A socket has no nodes to count, and is weighed only when some of it is booked.
      if (weight == 0 && !tree_->has_below(b, tracked.back())) {
        const bool takes_some =
            !has(cut.exclusive, bit) || placement.takes_children_of(tree_->branch(b));
        if (!is_booked || !takes_some) continue;
        settled_[cut.word] |= only(bit);
      }
      if (changes != nullptr) changes->push_back({b, weights_[b]});
      change({cut.word, bit}, b, weight);
    }
    renew_ceiling(word);
  }
}

void Weights::set(BranchId b, Amount weight) {
  const Place place = tree_->branch(b).place;
  settled_[place.word] &= ~only(place.bit);
  change(place, b, weight);
  renew_ceiling(tree_->word(place.word));
}

void Weights::change(Place place, BranchId b, Amount weight) {
  weights_[b] = weight;
  const std::uint32_t upper = tree_->word(place.word).upper;
  if (upper == kNone) return;
  ceilings_[upper].count_in(place.bit, weight);
  answers_[upper] = {};
}

void Weights::renew_ceiling(const Word& word) {
  if (word.upper == kNone || (ceilings_[word.upper].branches & word.branches) != 0) return;
  Ceiling ceiling{0, 0};
  BranchId b = word.first_branch;
  for (const unsigned bit : Bits{word.branches}) ceiling.count_in(bit, weights_[b++]);
  ceilings_[word.upper] = ceiling;
}

}  // namespace rq
