// Each vertex's children in one subsystem, as the graph was when the index was made.
#pragma once

#include "graph/graph.hpp"

namespace rq {

class Children {
 public:
  Children(const Graph& graph, SubsystemId subsystem);

  bool any(VertexId parent) const {
    return parent / 64 < blocks_.size() && has(blocks_[parent / 64].parents, parent % 64);
  }
  /// Bit i is `any(first + i)`. The vertex must be one of the graph's.
  Mask any_from(VertexId first) const {
    const Block* const block = &blocks_[first / 64];
    return block[0].parents >> first % 64 | block[1].parents << 1 << (63 - first % 64);
  }
  /// In the order in which the edges were made.
  std::span<const EdgeRun> of(VertexId parent) const;

  template <typename Visit>
  void for_each(VertexId parent, Visit visit) const {
    for (const EdgeRun& run : of(parent)) {
      for (VertexId v = run.first_child; v < run.first_child + run.count; ++v) visit(v);
    }
  }

 private:
  /// 64 consecutive vertices.
  struct Block {
    Mask parents = 0;
    std::uint32_t parents_before = 0;
  };

  std::uint32_t number_of(VertexId parent) const {
    const Block& block = blocks_[parent / 64];
    return block.parents_before + count_bits(block.parents & below(parent % 64));
  }

  std::vector<Block> blocks_;
  std::vector<EdgeRun> by_parent_;
  /// By a parent's number: where its runs begin.
  std::vector<std::uint32_t> starts_;
};

}  // namespace rq
