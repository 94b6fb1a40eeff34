// Collects vertices in any order, and adds the way down to them from the root.
#pragma once

#include <span>

#include "ledger/placement.hpp"

namespace rq {

class PlacementBuilder {
 public:
  explicit PlacementBuilder(const Tree& tree) : tree_(tree), marks_(tree.word_count()) {}

  void add_exclusive(WordId word, Mask mask) {
    marks_[word].exclusive |= mask;
    show(word, mask);
  }
  /// Exclusive, with everything below.
  void add_whole(WordId word, Mask mask) {
    marks_[word].whole |= mask;
    add_exclusive(word, mask);
  }
  /// Shares of one pool add up.
  void add_share(Place place, Amount amount);
  /// A claim that is not exclusive adds nothing: it follows from those that are.
  void add_claims(std::span<const Claim> claims);

  /// Vertices of `whole_types` are taken with everything below. Leaves the builder empty.
  Placement finish(std::span<const TypeId> whole_types = {});

 private:
  struct Marks {
    Mask shown = 0;
    Mask exclusive = 0;
    Mask whole = 0;
  };

  /// Looking through all its words would cost more than the rest of a small match.
  static bool is_wide(const Branch& branch) { return branch.end_word - branch.first_word > 16; }

  void show(WordId word, Mask mask) {
    while (word != kNone) {
      const bool way_is_shown = marks_[word].shown != 0;
      marks_[word].shown |= mask;
      if (way_is_shown) return;
      const Branch& parent = tree_.branch(tree_.word(word).parent);
      if (is_wide(parent) && mask != 0) shown_in_wide_.push_back(word);
      word = parent.place.word;
      mask = only(parent.place.bit);
    }
  }
  void collect(const Branch& branch, bool covered);
  void collect_whole(const Branch& branch);
  void collect_shares(Placement& placement);
  void collect_echoes(Placement& placement) const;
  void collect_touched(Placement& placement) const;

  const Tree& tree_;
  std::vector<Marks> marks_;
  std::vector<WordId> shown_in_wide_;
  std::vector<Share> shares_;
  std::vector<Cut> cuts_;
  std::span<const TypeId> whole_types_;
};

}  // namespace rq
