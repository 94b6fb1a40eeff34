// What earlier parts of the same request have taken, for the later parts to keep off.
#pragma once

#include <map>

#include "match/search/offer.hpp"

namespace rq {

class Tentative {
 public:
  explicit Tentative(const Tree& tree) : tree_(tree) {}

  bool empty() const { return taken_.empty(); }
  void take(std::span<const Pick> picks);
  /// Closes a vertex without making those above it busy.
  void rule_out(Place place);
  std::size_t size() const { return taken_.size(); }
  /// Gives back all but the first `size` picks.
  void shrink_to(std::size_t size);

  /// The rest is for when it is not empty.
  Mask closed(WordId word) const { return words_[word].exclusive | words_[word].ruled_out; }
  Mask exclusive(WordId word) const { return words_[word].exclusive; }
  /// These may be passed through, but not matched by another entry.
  Mask matched(WordId word) const { return words_[word].matched; }
  Amount share(Place place) const {
    return has(words_[place.word].parted, place.bit) ? shares_.at(place) : 0;
  }
  bool any_below(const Branch& branch) const;
  /// Whether anything is taken or ruled out at or below the branch, or closed above it.
  bool bears_on(BranchId b) const;
  /// Visits the node that each pick lies in, if any, leaving out those before `first`.
  template <typename Visit>
  void for_each_node(std::size_t first, Visit visit) const {
    for (const Taken& taken : std::span(taken_).subspan(first)) {
      const BranchId node = tree_.branch(tree_.word(taken.pick.word).parent).node;
      if (node != kNone) visit(node);
    }
  }

  /// Gives back what was taken in its lifetime.
  class Scope {
   public:
    explicit Scope(Tentative& tentative) : tentative_(tentative), size_(tentative.size()) {}
    ~Scope() { tentative_.shrink_to(size_); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Tentative& tentative_;
    std::size_t size_;
  };

 private:
  struct WordState {
    Mask exclusive = 0;
    Mask ruled_out = 0;
    Mask matched = 0;
    Mask parted = 0;
  };
  struct Taken {
    Pick pick;
    WordState before;
  };

  WordState& note(const Pick& pick);

  const Tree& tree_;
  std::vector<WordState> words_;
  std::map<Place, Amount> shares_;
  std::vector<Taken> taken_;
};

}  // namespace rq
