// Finds the branches whose subtrees are equal, by hash consing from the leaves up.
#include <algorithm>

#include "graph/tree.hpp"

namespace rq {
namespace {

class LikenessFinder {
 public:
  explicit LikenessFinder(const Tree& tree) : tree_(tree), likenesses_(tree.branch_count()) {}

  std::vector<BranchId> find() && {
    by_hash_.assign(std::bit_ceil(2 * likenesses_.size()), kNone);
    likenesses_[tree_.outside()] = tree_.outside();
    // Children come after their parents.
    for (BranchId b = tree_.outside(); b-- > 0;) likenesses_[b] = likeness_of(b);
    return std::move(likenesses_);
  }

 private:
  BranchId likeness_of(BranchId b) {
    if (!tree_.branch(b).serials_rise) return b;
    if (are_alike(b, b + 1)) return likenesses_[b + 1];
    for (std::size_t slot = hash_of(b);; ++slot) {
      BranchId& known = by_hash_[slot & (by_hash_.size() - 1)];
      if (known == kNone) return known = b;
      if (are_alike(b, known)) return known;
    }
  }

  std::span<const BranchId> likenesses_in(const Word& word) const {
    return std::span(likenesses_).subspan(word.first_branch, count_bits(word.branches));
  }

  Amount size_of(const Branch& branch) const {
    return branch.vertex == kNoVertex ? 0 : tree_.graph().kind(branch.vertex).size;
  }

  bool are_alike(BranchId first, BranchId second) const {
    const Branch& a = tree_.branch(first);
    const Branch& b = tree_.branch(second);
    const WordId words = a.end_word - a.first_word;
    bool alike = a.type == b.type && size_of(a) == size_of(b) && b.serials_rise &&
                 words == b.end_word - b.first_word;
    for (WordId i = 0; alike && i < words; ++i) {
      const Word& in_a = tree_.word(a.first_word + i);
      const Word& in_b = tree_.word(b.first_word + i);
      alike = in_a.branches == in_b.branches &&
              std::ranges::equal(tree_.runs(a.first_word + i), tree_.runs(b.first_word + i)) &&
              std::ranges::equal(likenesses_in(in_a), likenesses_in(in_b));
    }
    return alike;
  }

  std::size_t hash_of(BranchId b) const {
    std::uint64_t hash = tree_.branch(b).type;
    const auto mix = [&](std::uint64_t value) {
      hash = std::rotl((hash ^ value) * 0x9E3779B97F4A7C15, 29);
    };
    mix(size_of(tree_.branch(b)));
    for (WordId w = tree_.branch(b).first_word; w < tree_.branch(b).end_word; ++w) {
      mix(tree_.word(w).branches);
      for (const Run& run : tree_.runs(w)) {
        mix(run.mask);
        mix(run.first_id);
        mix(run.kind);
      }
      for (const BranchId likeness : likenesses_in(tree_.word(w))) mix(likeness);
    }
    return hash;
  }

  const Tree& tree_;
  std::vector<BranchId> likenesses_;
  /// One branch of each likeness, by open addressing.
  std::vector<BranchId> by_hash_;
};

}  // namespace

std::vector<BranchId> find_likenesses(const Tree& tree) { return LikenessFinder(tree).find(); }

}  // namespace rq
