#include "match/search/tentative.hpp"

namespace rq {

Tentative::WordState& Tentative::note(const Pick& pick) {
  words_.resize(tree_.word_count());
  taken_.push_back({pick, words_[pick.word]});
  return words_[pick.word];
}

void Tentative::take(std::span<const Pick> picks) {
  for (const Pick& pick : picks) {
    switch (pick.hold) {
      case Pick::Hold::kShared:
        note(pick).matched |= pick.mask;
        break;
      case Pick::Hold::kExclusive:
      case Pick::Hold::kWhole:
        note(pick).exclusive |= pick.mask;
        break;
      case Pick::Hold::kPart:
        note(pick).parted |= pick.mask;
        shares_[pick.place()] += pick.amount;
        break;
      case Pick::Hold::kDraw:
      case Pick::Hold::kSlot:
        break;
    }
  }
}

void Tentative::rule_out(Place place) {
  note({only(place.bit), 0, place.word, Pick::Hold::kShared}).ruled_out |= only(place.bit);
}

void Tentative::shrink_to(std::size_t size) {
  for (; taken_.size() > size; taken_.pop_back()) {
    const Pick& pick = taken_.back().pick;
    words_[pick.word] = taken_.back().before;
    if (pick.hold == Pick::Hold::kPart && (shares_[pick.place()] -= pick.amount) == 0) {
      shares_.erase(pick.place());
    }
  }
}

bool Tentative::any_below(const Branch& branch) const {
  for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
    if ((words_[w].exclusive | words_[w].parted) != 0) return true;
  }
  return false;
}

bool Tentative::bears_on(BranchId b) const {
  const Branch& branch = tree_.branch(b);
  for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
    if ((closed(w) | matched(w) | words_[w].parted) != 0) return true;
  }
  return tree_.any_on_way_to(branch.place, [&](Place p) {
    return has(closed(p.word) | (p == branch.place ? matched(p.word) : 0), p.bit);
  });
}

}  // namespace rq
