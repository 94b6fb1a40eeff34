// Lays a graph out as a Tree, depth first, so that what lies below a branch is one range.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "graph/children.hpp"
#include "graph/tree.hpp"

namespace rq {

class TreeBuilder {
 public:
  explicit TreeBuilder(Tree& tree)
      : tree_(tree), graph_(tree.graph()), children_(graph_, tree.dominant()) {}

  void build() {
    const VertexId root = graph_.root(tree_.dominant());
    if (root == kNoVertex) {
      throw Error(fmt::format("the graph has no root in the subsystem '{}'",
                              graph_.subsystem_name(tree_.dominant())));
    }
    reserve();
    tree_.branches_.emplace_back();
    const EdgeRun to_root{kNoVertex, root, 1};
    lay_out(Tree::kTop, {&to_root, 1});
    lay_out_outside();
    tree_.likenesses_ = find_likenesses(tree_);
  }

 private:
  static constexpr WordId kMaxWords = kNone / 64;

  void reserve() {
    const std::size_t edge_runs = graph_.edges(tree_.dominant()).size();
    const std::size_t runs = edge_runs + graph_.size() / 64 + 2;
    tree_.facts_.resize(graph_.type_count());
    tree_.positions_.assign(graph_.size(), kNone);
    tree_.vertices_.reserve(graph_.size());
    tree_.branches_.reserve(edge_runs + 2);
    tree_.groups_.reserve(edge_runs + 2);
    tree_.words_.reserve(runs);
    tree_.runs_.reserve(runs);
    tree_.parts_.reserve(runs);
  }

  void lay_out(BranchId b, std::span<const EdgeRun> edges) {
    Branch& opened = tree_.branches_[b];
    opened.first_word = tree_.words_.size();
    opened.first_branch_below = tree_.branches_.size();
    next_bit_ = 64;
    for (const EdgeRun& run : edges) {
      for (VertexId v = run.first_child, end = v + run.count; v < end;) {
        v += add_run(b, v, end - v, children_.any(v));
      }
    }
    tree_.branches_[b].end_word = tree_.words_.size();
    tree_.branches_[b].serials_rise = serials_rise(edges);
    Mask types_below = make_groups(b);

    const BranchId end_of_children = tree_.branches_.size();
    for (BranchId child = tree_.branch(b).first_branch_below; child < end_of_children; ++child) {
      lay_out(child, children_.of(tree_.branch(child).vertex));
      types_below |= tree_.branch(child).types_below;
      tree_.facts_[tree_.branch(child).type].types_below |= tree_.branch(child).types_below;
    }
    Branch& closed = tree_.branches_[b];
    closed.types_below = types_below;
    closed.end_of_words_below = tree_.words_.size();
    closed.end_of_branches_below = tree_.branches_.size();
  }

  void lay_out_outside() {
    const BranchId outside = tree_.branches_.size();
    tree_.branches_.push_back({.first_word = tree_.word_count()});
    next_bit_ = 64;
    for (VertexId v = 0; v < graph_.size() && tree_.vertices_.size() - repeated_ < graph_.size();
         ++v) {
      if (tree_.positions_[v] == kNone) add_run(outside, v, 1, false);
    }
    Branch& rest = tree_.branches_.back();
    rest.end_word = rest.end_of_words_below = tree_.words_.size();
  }

  /// Places `first` and as many of the next `available - 1` vertices as continue its run.
  std::uint32_t add_run(BranchId parent, VertexId first, std::uint32_t available, bool branches) {
    if (next_bit_ == 64) add_word(parent);
    const KindId kind_id = graph_.kind_id(first);
    const std::int64_t first_id = graph_.id(first);
    const Mask unlike = branches ? ~children_.any_from(first) : children_.any_from(first);
    const std::uint32_t count = std::min(
        {available, 64 - next_bit_, graph_.alike_from(first), lowest_bit(unlike & ~only(0))});

    const WordId w = tree_.words_.size() - 1;
    Word& word = tree_.words_.back();
    const Kind& kind = graph_.kind(first);
    const Mask mask = below(count) << next_bit_;
    Run* const last = next_bit_ > 0 ? &tree_.runs_.back() : nullptr;
    if (last != nullptr && last->kind == kind_id && is_next_id(last->id(next_bit_ - 1), first_id) &&
        has(word.branches, next_bit_ - 1) == branches) {
      last->mask |= mask;
    } else {
      tree_.runs_.push_back({mask, first_id, kind.size, kind_id, kind.type});
      word.run_starts |= only(next_bit_);
    }
    word.all |= mask;
    if (kind.divisible && !branches) word.divisible |= mask;
    place_vertices(first, count, {w, next_bit_});
    if (branches) add_branches(w, mask, kind.type);
    next_bit_ += count;
    return count;
  }

  void place_vertices(VertexId first, std::uint32_t count, Place from) {
    tree_.vertices_.resize(tree_.vertices_.size() + count);
    std::iota(tree_.vertices_.end() - count, tree_.vertices_.end(), first);
    const std::span<std::uint32_t> positions = std::span(tree_.positions_).subspan(first, count);
    if (std::accumulate(positions.begin(), positions.end(), kNone, std::bit_and()) == kNone) {
      return std::iota(positions.begin(), positions.end(), from.word * 64 + from.bit);
    }
    for (std::uint32_t i = 0; i < count; ++i) {
      if (positions[i] == kNone) {
        positions[i] = from.word * 64 + from.bit + i;
      } else {
        add_repeat(first + i, {from.word, from.bit + i});
      }
    }
  }

  void add_repeat(VertexId v, Place place) {
    constexpr std::size_t kMaxRepeats = 2'000'000;
    if (++repeated_ > kMaxRepeats) {
      throw Error(fmt::format("vertices with several parents make more than {} further paths",
                              kMaxRepeats));
    }
    std::vector<Place>& places = tree_.repeats_[v];
    if (places.empty()) places.push_back(tree_.place_of(v));
    places.push_back(place);
  }

  void add_word(BranchId parent) {
    if (tree_.words_.size() == kMaxWords) throw Error("the graph has too many parents to search");
    tree_.words_.push_back({.parent = parent,
                            .first_branch = tree_.branch_count(),
                            .first_vertex = static_cast<std::uint32_t>(tree_.vertices_.size()),
                            .first_run = static_cast<std::uint32_t>(tree_.runs_.size())});
    next_bit_ = 0;
  }

  void add_branches(WordId w, Mask mask, TypeId type) {
    Word& word = tree_.words_[w];
    const BranchId node_above = tree_.branch(word.parent).node;
    const auto depth = static_cast<std::uint16_t>(tree_.branch(word.parent).child_depth + 1);
    if (word.branches == 0 && node_above == kNone) word.upper = tree_.upper_word_count_++;
    word.branches |= mask;
    for (const unsigned bit : Bits{mask}) {
      tree_.branches_.push_back({.vertex = tree_.vertex_at({w, bit}),
                                 .type = type,
                                 .place = {w, bit},
                                 .parent = word.parent,
                                 .node = type == kNode ? tree_.branch_count() : node_above,
                                 .child_depth = depth});
    }
  }

  /// Returns the children's types.
  Mask make_groups(BranchId b) {
    Branch& branch = tree_.branches_[b];
    branch.first_group = branch.end_group = tree_.groups_.size();
    Mask types = 0;
    for (WordId w = branch.first_word; w < branch.end_word; ++w) {
      for (const Run& run : tree_.runs(w)) {
        if (tree_.group(b, run.type) != nullptr) continue;
        tree_.groups_.push_back(make_group(branch, run.type));
        ++branch.end_group;
        types |= only(run.type % 64);
      }
    }
    return types;
  }

  bool serials_rise(std::span<const EdgeRun> edges) const {
    std::int64_t last = std::numeric_limits<std::int64_t>::min();
    for (const EdgeRun& run : edges) {
      if (graph_.serial(run.first_child) < last || !graph_.serials_rise(run)) return false;
      last = graph_.serial(run.first_child + run.count - 1);
    }
    return true;
  }

  Group make_group(const Branch& branch, TypeId type) {
    Group group{.type = type, .first_part = static_cast<std::uint32_t>(tree_.parts_.size())};
    group.ordered = branch.serials_rise;
    TypeFacts& facts = tree_.facts_[type];
    bool divisible = false;
    bool any_branch = false;
    std::int64_t last_id = 0;
    for (WordId w = branch.first_word; w < branch.end_word; ++w) {
      const Word& word = tree_.word(w);
      Mask mask = 0;
      for (const Run& run : tree_.runs(w)) {
        if (run.type != type) continue;
        if (group.count == 0) group.size = run.size;
        facts.any_outside_nodes |= branch.node == kNone;
        group.even &= run.size == group.size && run.size > 0;
        group.ordered &= group.count == 0 || run.first_id > last_id;
        group.count += count_bits(run.mask);
        last_id = run.id(highest_bit(run.mask));
        mask |= run.mask;
        add_to_facts(facts, run, word);
      }
      if (mask != 0) tree_.parts_.push_back({mask, w, word.upper});
      divisible |= (mask & word.divisible) != 0;
      any_branch |= (mask & word.branches) != 0;
    }
    group.end_part = tree_.parts_.size();
    if (divisible) group.even = group.is_one_pool = group.count == 1;
    group.plain = group.even && group.ordered && !divisible && !any_branch;
    facts.all_groups_even &= group.even;
    facts.any_divisible |= divisible;
    return group;
  }

  static void add_to_facts(TypeFacts& facts, const Run& run, const Word& word) {
    facts.units = saturating_add(facts.units, saturating_multiply(run.size, count_bits(run.mask)));
    facts.smallest = std::min(facts.smallest, run.size);
    facts.largest = std::max(facts.largest, run.size);
    facts.vertices += count_bits(run.mask);
    facts.leaves += count_bits(run.mask & ~word.branches);
  }

  Tree& tree_;
  const Graph& graph_;
  Children children_;
  std::size_t repeated_ = 0;
  std::uint32_t next_bit_ = 64;
};

Tree::Tree(const Graph& graph, SubsystemId dominant) : graph_(&graph), dominant_(dominant) {
  TreeBuilder(*this).build();
}

}  // namespace rq
