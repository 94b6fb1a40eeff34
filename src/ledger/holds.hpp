// What is held when, word by word. Only the topmost exclusive vertices are recorded, since each
// closes its subtree. Shared holds need no record: they are the ways down to those.
#pragma once

#include <map>

#include "ledger/placement.hpp"
#include "ledger/timelines.hpp"

namespace rq {

/// Since exclusive holds never overlap, booking and cancelling them is the same flip of bits.
struct HeldBits : Steps<Mask> {
  void add(Window window, Mask bits) {
    apply(window, [bits](Mask held) { return held ^ bits; });
  }
};

class Holds {
 public:
  explicit Holds(const Tree& tree);

  /// The placement's vertices must be free.
  void add(const Placement& placement, Window window) { change(placement, window, 1); }
  void remove(const Placement& placement, Window window) { change(placement, window, -1); }
  /// Together: whether it could be added without any unit being held twice. Status plays no part.
  bool vertices_are_free(const Placement& placement, Window window) const;
  bool pools_have_room(const Placement& placement, Window window) const;

  /// The children held exclusively at any time in the window.
  Mask held(WordId word, Window window) const {
    Mask held = 0;
    for (const auto& step : timelines_.of(word).from(window.start)) {
      if (step.time >= window.end) break;
      held |= step.value;
    }
    return held;
  }
  const Steps<Mask>& held_over_time(WordId word) const { return timelines_.of(word); }
  TimelineId timeline_of(WordId word) const { return timelines_.id_of(word); }

  /// The children that are partly held at some time: divisible pools, and touched vertices.
  Mask ever_shared_out(WordId word) const { return words_[word].shared_out; }
  /// The child must be one of those.
  const Profile& shares(Place place) const { return shares_.of(index_of(place)); }
  Amount peak_share(Place place, Window window) const {
    return has(ever_shared_out(place.word), place.bit) ? shares(place).peak(window) : 0;
  }

  /// How far the pools of a type are booked beyond their sizes, each at its worst. Counts of free
  /// units are too low by up to that much.
  Amount overdraft(TypeId type) const { return overdrafts_[type]; }

  /// Whether nothing below the branch is held in the window.
  bool idle_below(const Branch& branch, Window window) const {
    for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
      if (held(w, window) != 0) return false;
      for (const unsigned bit : Bits{ever_shared_out(w)}) {
        if (shares({w, bit}).peak(window) > 0) return false;
      }
    }
    return true;
  }

  /// For branches of one likeness. If true, the same is free below both at all times.
  bool are_alike_below(const Branch& a, const Branch& b) const {
    for (WordId i = a.first_word, j = b.first_word; i < a.end_of_words_below; ++i, ++j) {
      if (timelines_.id_of(i) != timelines_.id_of(j)) return false;
    }
    return !(has_had_down_ || has_had_shares()) || have_same_states(a, b);
  }

  bool has_had_shares() const { return shares_.size() > 0; }
  /// Equal for branches that `are_alike_below`.
  std::uint64_t hash_below(const Branch& branch) const {
    std::uint64_t hash = 0;
    const auto mix = [&](TimelineId id) { hash = (hash ^ id) * 0x9e3779b97f4a7c15; };
    for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
      mix(timelines_.id_of(w));
      for (const unsigned bit : Bits{words_[w].shared_out}) mix(shares_.id_of(index_of({w, bit})));
    }
    return hash;
  }

  Mask down(WordId word) const { return words_[word].down; }
  void set_down(VertexId v, bool down);
  /// The nodes that have left the machine but not yet the tree. They are down, even on the empty
  /// one.
  Mask retired(WordId word) const { return retired_.empty() ? 0 : retired_[word]; }
  void retire(Place node) {
    retired_.resize(words_.size());
    retired_[node.word] |= only(node.bit);
  }

  bool operator==(const Holds& other) const;

 private:
  struct WordState {
    Mask down = 0;
    Mask shared_out = 0;

    bool operator==(const WordState&) const = default;
  };

  void change(const Placement& placement, Window window, int sign);
  void change_shares(std::span<const Share> shares, Window window, int sign);
  std::uint32_t index_of(Place place) const {
    return tree_->word(place.word).first_vertex + place.bit;
  }
  /// Whether the same is down and shared out below both.
  bool have_same_states(const Branch& a, const Branch& b) const;
  void review_overdraft(Place pool, Window changed);

  const Tree* tree_;
  Timelines<HeldBits, Mask> timelines_;
  std::vector<WordState> words_;
  bool has_had_down_ = false;
  std::vector<Mask> retired_;
  /// By place. Empty until something is shared out.
  Timelines<Profile, Amount> shares_;
  std::map<Place, Amount> overdrawn_pools_;
  std::vector<Amount> overdrafts_;
};

}  // namespace rq
