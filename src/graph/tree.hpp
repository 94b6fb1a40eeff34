// The graph laid out for searching: each vertex is one bit in a 64-bit word of its parent.
#pragma once

#include <compare>

#include "graph/graph.hpp"

namespace rq {

using WordId = std::uint32_t;
using BranchId = std::uint32_t;
inline constexpr std::uint32_t kNone = ~std::uint32_t{0};

/// Where a vertex is in the tree: one bit of one of its parent's words.
struct Place {
  WordId word;
  std::uint32_t bit;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison with 0 for a pointer.
  auto operator<=>(const Place&) const = default;
};

/// Up to 64 children of one branch, in graph order.
struct Word {
  Mask all = 0;
  /// The children that have children.
  Mask branches = 0;
  Mask divisible = 0;
  /// The first child of each run.
  Mask run_starts = 0;
  BranchId parent = kNone;
  BranchId first_branch = kNone;
  std::uint32_t first_vertex = 0;
  std::uint32_t first_run = 0;
  /// Its number among the words that hold branches and lie below no node, or kNone. Searches keep
  /// notes on those words only: there are few, and they are where a search can be long.
  std::uint32_t upper = kNone;
};

/// Neighbours in one word that differ only in their consecutive ids; all leaves or all branches.
struct Run {
  Mask mask;
  std::int64_t first_id;
  Amount size;
  KindId kind;
  TypeId type;

  std::int64_t id(unsigned bit) const { return first_id + (bit - lowest_bit(mask)); }
  bool operator==(const Run&) const = default;
};

/// Some of the children in one word.
struct Part {
  Mask mask;
  WordId word;
  /// The same as the word's own `upper`.
  std::uint32_t upper;
};

/// A branch's children of one type.
struct Group {
  TypeId type = 0;
  std::uint32_t first_part = 0;
  std::uint32_t end_part = 0;
  std::uint32_t count = 0;
  /// The size of the first child, and of all if the group is `even`.
  Amount size = 0;
  /// Any equal count is covered by equally many children: one size, or one divisible pool.
  bool even = true;
  /// Ids and serials rise strictly, so that bit order is rank order.
  bool ordered = true;
  /// Even, ordered and undivided leaves, which can be taken as bits without looking at each.
  bool plain = true;
  /// Just one child, which is divisible.
  bool is_one_pool = false;
};

/// A vertex that has children. The words and the branches below it are each one range.
struct Branch {
  VertexId vertex = kNoVertex;
  TypeId type = kNone;
  Place place = {kNone, 0};
  BranchId parent = kNone;
  /// The nearest `node` at or above it, or kNone.
  BranchId node = kNone;
  WordId first_word = 0;
  WordId end_word = 0;
  WordId end_of_words_below = 0;
  BranchId first_branch_below = 0;
  BranchId end_of_branches_below = 0;
  std::uint32_t first_group = 0;
  std::uint32_t end_group = 0;
  /// The depth of its children. The root has depth 0.
  std::uint16_t child_depth = 0;
  bool serials_rise = true;
  /// Bit `type % 64` of every type below it.
  Mask types_below = 0;
};

/// What holds for all the vertices of one type in the tree.
struct TypeFacts {
  Amount units = 0;
  Amount smallest = kUnbounded;
  Amount largest = 0;
  std::uint32_t vertices = 0;
  std::uint32_t leaves = 0;
  /// Some lie below no node.
  bool any_outside_nodes = false;
  bool all_groups_even = true;
  bool any_divisible = false;
  Mask types_below = 0;

  /// Whether all are undivided leaves of one size.
  bool are_equal_leaves() const {
    return leaves == vertices && smallest == largest && largest > 0 && !any_divisible;
  }
};

/// The dominant subsystem laid out for searching. A vertex with several parents has a place under
/// each, and so has all that lies below it. Every other vertex of the graph has a place too, as a
/// leaf of the branch `outside()`, so that it can be held.
class Tree {
 public:
  /// Not a vertex: its only child is the root.
  static constexpr BranchId kTop = 0;

  /// The graph must outlive the tree, with its vertices and edges unchanged.
  Tree(const Graph& graph, SubsystemId dominant);

  const Graph& graph() const { return *graph_; }
  SubsystemId dominant() const { return dominant_; }

  std::uint32_t word_count() const { return words_.size(); }
  std::uint32_t upper_word_count() const { return upper_word_count_; }
  std::uint32_t place_count() const { return vertices_.size(); }
  std::uint32_t branch_count() const { return branches_.size(); }
  const Word& word(WordId w) const { return words_[w]; }
  const Branch& branch(BranchId b) const { return branches_[b]; }
  BranchId outside() const { return branches_.size() - 1; }
  bool is_outside(WordId w) const { return w >= branches_.back().first_word; }

  bool is_branch(Place p) const { return has(words_[p.word].branches, p.bit); }
  BranchId branch_at(Place p) const {
    const Word& w = words_[p.word];
    return w.first_branch + count_bits(w.branches & below(p.bit));
  }
  BranchId parent_of(Place p) const { return words_[p.word].parent; }
  const VertexId& vertex_at(Place p) const { return vertices_[word(p.word).first_vertex + p.bit]; }
  /// Its first place, if it has several.
  Place place_of(VertexId v) const { return {positions_[v] / 64, positions_[v] % 64}; }
  /// All the places of the vertices that have several.
  const std::map<VertexId, std::vector<Place>>& repeats() const { return repeats_; }
  bool is_repeat(Place p) const { return !repeats_.empty() && place_of(vertex_at(p)) != p; }

  std::span<const Run> runs(WordId w) const {
    return {&runs_[words_[w].first_run], static_cast<std::size_t>(count_bits(word(w).run_starts))};
  }
  Mask of_type(WordId w, TypeId type) const {
    Mask mask = 0;
    for (const Run& run : runs(w)) mask |= run.type == type ? run.mask : 0;
    return mask;
  }
  const Run& run_at(Place p) const {
    const Word& w = words_[p.word];
    return runs_[w.first_run + count_bits(w.run_starts << (63 - p.bit)) - 1];
  }

  std::span<const Group> groups(BranchId b) const {
    return {groups_.data() + branch(b).first_group, groups_.data() + branch(b).end_group};
  }
  /// Null if the branch has no child of the type.
  const Group* group(BranchId b, TypeId type) const {
    for (const Group& group : groups(b)) {
      if (group.type == type) return &group;
    }
    return nullptr;
  }
  std::span<const Part> parts(const Group& group) const {
    return {parts_.data() + group.first_part, parts_.data() + group.end_part};
  }

  /// Branches have the same likeness if they are of one type and size, and have the same below
  /// them: kinds, ids and order. Their words, and their branches, then correspond one for one.
  /// Their own names and ids may differ, and so may any properties.
  BranchId likeness(BranchId b) const { return likenesses_[b]; }
  bool has_below(BranchId b, TypeId type) const {
    return has(branch(b).types_below, type % 64) && (facts_.size() <= 64 || finds_below(b, type));
  }
  const TypeFacts& facts(TypeId type) const { return facts_[type]; }
  /// Whether some `inner` may lie below some `outer`. Never wrongly false.
  bool nests(TypeId outer, TypeId inner) const {
    return has(facts_[outer].types_below, inner % 64);
  }
  /// Whether a depth-first walk meets `a` before `b`.
  bool precedes(Place a, Place b) const;
  /// Whether `test` holds for the place or for one above it.
  template <typename Test>
  bool any_on_way_to(Place p, Test test) const {
    for (; p.word != kNone; p = branch(parent_of(p)).place) {
      if (test(p)) return true;
    }
    return false;
  }
  /// Whether `p` is `top` or lies below it.
  bool is_within(Place p, Place top) const;

 private:
  friend class TreeBuilder;

  bool finds_below(BranchId b, TypeId type) const;

  const Graph* graph_;
  SubsystemId dominant_;
  std::vector<Word> words_;
  std::vector<Run> runs_;
  std::vector<Part> parts_;
  std::vector<Group> groups_;
  std::vector<Branch> branches_;
  std::vector<BranchId> likenesses_;
  std::vector<VertexId> vertices_;
  std::vector<std::uint32_t> positions_;
  std::map<VertexId, std::vector<Place>> repeats_;
  std::vector<TypeFacts> facts_;
  std::uint32_t upper_word_count_ = 0;
};

/// For each branch, what Tree::likeness says of it. The rest of the tree must be built.
std::vector<BranchId> find_likenesses(const Tree& tree);

}  // namespace rq
