// The nodes that fail a job's constraint. Those above all other nodes are tested once, a word at a
// time, when a search first comes by.
#pragma once

#include "graph/tree.hpp"
#include "request/request.hpp"

namespace rq {

class Rejections {
 public:
  Rejections(const Tree& tree, FilterPtr constraint)
      : tree_(tree),
        constraint_(std::move(constraint)),
        known_(constraint_ ? tree.upper_word_count() : 0) {}

  Mask in(WordId word) { return constraint_ ? look_up(word) : 0; }
  /// For one of those.
  std::string reason(Place node) const {
    return constraint_->reason(tree_.graph(), tree_.vertex_at(node));
  }

 private:
  [[gnu::noinline]] Mask look_up(WordId word) {
    const std::uint32_t upper = tree_.word(word).upper;
    if (upper == kNone) return test(word);
    if (!known_[upper]) known_[upper] = test(word);
    return *known_[upper];
  }

  Mask test(WordId word) const {
    Mask rejected = 0;
    for (const Run& run : tree_.runs(word)) {
      if (run.type != kNode && run.type != kStorageNode) continue;
      for (const unsigned bit : Bits{run.mask}) {
        if (!constraint_->admits(tree_.graph(), tree_.vertex_at({word, bit}))) {
          rejected |= only(bit);
        }
      }
    }
    return rejected;
  }

  const Tree& tree_;
  FilterPtr constraint_;
  std::vector<std::optional<Mask>> known_;
};

}  // namespace rq
