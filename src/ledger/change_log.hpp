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

  /// Empty if the log no longer reaches back that far: the reader must then forget everything.
  std::optional<std::span<const BranchChange>> since(std::uint64_t position) const {
    if (position < forgotten_) return std::nullopt;
    return std::span(changes_).subspan(position - forgotten_);
  }

  void add(const Tree& tree, const Placement& placement) {
    if (changes_.size() >= kCapacity) {
      forgotten_ += kCapacity / 2;
      changes_.erase(changes_.begin(), changes_.begin() + kCapacity / 2);
    }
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

  /// For a change that no placement describes, such as a vertex coming up.
  void invalidate() {
    forgotten_ = position() + 1;
    changes_.clear();
  }

 private:
  static constexpr std::size_t kCapacity = 16384;

  std::vector<BranchChange> changes_;
  std::uint64_t forgotten_ = 0;
};

}  // namespace rq
