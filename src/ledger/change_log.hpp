// The branches through which jobs lately came or went. Whoever remembers something of a subtree
// reads on from where it last stopped, and forgets what it knew of those.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ledger/placement.hpp"

namespace rq {

/// The branches in one word that a job went through.
struct BranchChange {
  WordId word;
  /// The word's index among the tree's upper words, or kNone.
  std::uint32_t upper;
  Mask branches;
  Mask exclusive;
};

class ChangeLog {
 public:
  /// How much has been written in all. It grows with every entry.
  std::uint64_t position() const { return forgotten_ + changes_.size(); }

  /// Visits each change from there on. Returns false if the log no longer reaches back that far:
  /// the reader must then forget everything.
  template <typename Visit>
  bool read_from(std::uint64_t position, Visit visit) const {
    if (position < forgotten_) return false;
    for (std::size_t i = next_change(position - forgotten_); i < changes_.size();
         i = next_change(i + 1)) {
      visit(changes_[i]);
    }
    return true;
  }
  bool has_changed_since(std::uint64_t position) const {
    return position < forgotten_ || next_change(position - forgotten_) < changes_.size();
  }

  /// What is undone again is hidden from the readers who were not there to see it: `open_trial`
  /// writes a mark, and `hide_since` makes that lead past all that has followed.
  std::uint64_t open_trial() {
    make_room();
    changes_.push_back({kNone, kNone, 0, 0});
    return position() - 1;
  }
  void hide_since(std::uint64_t mark) {
    if (mark >= forgotten_) changes_[mark - forgotten_].exclusive = position() - mark - 1;
  }

  void add(const Tree& tree, const Placement& placement) {
    make_room();
    const std::size_t before = changes_.size();
    for (const Cut& cut : placement.cuts) {
      const Word& word = tree.word(cut.word);
      const Mask branches = cut.covered ? 0 : cut.shown & word.branches;
      if (branches != 0) changes_.push_back({cut.word, word.upper, branches, cut.exclusive});
    }
    if (changes_.size() == before || !placement.touched.empty() || !placement.echoes.empty()) {
      invalidate();
    }
  }

  /// A change of status has the reach of a job that holds the vertex exclusively.
  void add(const Tree& tree, VertexId v) {
    const Place place = tree.place_of(v);
    if (tree.is_outside(place.word) || !tree.repeats().empty()) return invalidate();
    Placement way;
    tree.any_on_way_to(place, [&](Place p) {
      way.cuts.push_back({p.word, false, only(p.bit), p == place ? only(p.bit) : 0});
      return false;
    });
    add(tree, way);
  }

  /// For a change that no placement describes.
  void invalidate() {
    forgotten_ = position() + 1;
    changes_.clear();
  }

 private:
  static constexpr std::size_t kCapacity = 16384;

  void make_room() {
    if (changes_.size() < kCapacity) return;
    forgotten_ += kCapacity / 2;
    changes_.erase(changes_.begin(), changes_.begin() + kCapacity / 2);
  }
  /// A mark has no word, and counts the entries that it hides in `exclusive`.
  std::size_t next_change(std::size_t i) const {
    while (i < changes_.size() && changes_[i].word == kNone) i += changes_[i].exclusive + 1;
    return i;
  }

  std::vector<BranchChange> changes_;
  std::uint64_t forgotten_ = 0;
};

}  // namespace rq
