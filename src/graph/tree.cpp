// Order and ancestry in the tree, told from the ranges of words below each branch.
#include "graph/tree.hpp"

namespace rq {

bool Tree::finds_below(BranchId b, TypeId type) const {
  for (WordId w = branch(b).first_word; w < branch(b).end_of_words_below; ++w) {
    if (of_type(w, type) != 0) return true;
  }
  return false;
}

bool Tree::precedes(Place a, Place b) const {
  if (a.word == b.word) return a.bit < b.bit;
  if (is_branch(a) && is_branch(b)) {
    return branch(branch_at(a)).first_word < branch(branch_at(b)).first_word;
  }
  const auto depth = [&](Place p) { return branch(parent_of(p)).child_depth; };
  const bool a_is_higher = depth(a) < depth(b);
  while (parent_of(a) != parent_of(b)) {
    Place& deeper = depth(a) > depth(b) ? a : b;
    deeper = branch(parent_of(deeper)).place;
  }
  return a == b ? a_is_higher : a < b;
}

bool Tree::is_within(Place p, Place top) const {
  if (p == top) return true;
  if (!is_branch(top)) return false;
  const Branch& above = branch(branch_at(top));
  return p.word >= above.first_word && p.word < above.end_of_words_below;
}

}  // namespace rq
