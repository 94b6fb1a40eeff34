#pragma once

#include <vector>

#include "ledger/placement.hpp"

namespace rq {

/// Calls `visit(word, mask)` for the vertices that a placement denies to other jobs: those that it
/// holds exclusively and everything below them, whether it asked for that or not.
template <typename Visit>
void for_each_closed(const Tree& tree, const Placement& placement, Visit visit) {
  for (const Cut& cut : placement.cuts) {
    if (cut.covered || cut.exclusive == 0) continue;
    visit(cut.word, cut.exclusive);
    for (const unsigned bit : Bits{cut.exclusive & tree.word(cut.word).branches}) {
      const Branch& branch = tree.branch(tree.branch_at({cut.word, bit}));
      for (WordId w = branch.first_word; w < branch.end_of_words_below; ++w) {
        visit(w, tree.word(w).all);
      }
    }
  }
}

/// By type: what is closed, the parts of pools, and each vertex that is shared on the way to them.
std::vector<Amount> units_taken(const Tree& tree, const Placement& placement);

}  // namespace rq
