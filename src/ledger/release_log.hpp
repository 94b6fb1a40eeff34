#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ledger/placement.hpp"

namespace rq {

/// The branches through which jobs were lately released. Whoever remembers that a subtree was full
/// reads on from where it last stopped, and forgets what it knew of those.
class ReleaseLog {
 public:
  /// How much has been written in all. It grows with every release.
  std::uint64_t position() const { return forgotten_ + cuts_.size(); }

  /// Empty if the log no longer reaches back that far: the reader must then forget everything.
  std::optional<std::span<const Cut>> since(std::uint64_t position) const {
    if (position < forgotten_) return std::nullopt;
    return std::span(cuts_).subspan(position - forgotten_);
  }

  void add(const Tree& tree, const Placement& placement) {
    if (cuts_.size() >= kCapacity) {
      forgotten_ += kCapacity / 2;
      cuts_.erase(cuts_.begin(), cuts_.begin() + kCapacity / 2);
    }
    const std::size_t before = cuts_.size();
    for (const Cut& cut : placement.cuts) {
      if (!cut.covered && (cut.shown & tree.word(cut.word).branches) != 0) cuts_.push_back(cut);
    }
    if (cuts_.size() == before || !placement.touched.empty() || !placement.echoes.empty())
      invalidate();
  }

  /// For a change that no placement describes, such as a vertex coming up.
  void invalidate() {
    forgotten_ = position() + 1;
    cuts_.clear();
  }

 private:
  static constexpr std::size_t kCapacity = 16384;

  std::vector<Cut> cuts_;
  std::uint64_t forgotten_ = 0;
};

}  // namespace rq
