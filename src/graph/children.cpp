// Sorts edges by parent into compressed sparse rows, which a parent finds by its rank in a bit set.
#include "graph/children.hpp"

#include <numeric>

namespace rq {

Children::Children(const Graph& graph, SubsystemId subsystem)
    : blocks_(graph.size() / 64 + 2), by_parent_(graph.edges(subsystem).size()) {
  const std::span<const EdgeRun> edges = graph.edges(subsystem);
  for (const EdgeRun& run : edges) blocks_[run.parent / 64].parents |= only(run.parent % 64);
  std::uint32_t parents = 0;
  for (Block& block : blocks_) {
    block.parents_before = parents;
    parents += count_bits(block.parents);
  }

  // A counting sort. Each start begins at its parent's end, and falls as the runs are put in.
  starts_.resize(parents + 1);
  for (const EdgeRun& run : edges) ++starts_[number_of(run.parent)];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::size_t i = edges.size(); i-- > 0;) {
    by_parent_[--starts_[number_of(edges[i].parent)]] = edges[i];
  }
}

std::span<const EdgeRun> Children::of(VertexId parent) const {
  if (!any(parent)) return {};
  const std::uint32_t number = number_of(parent);
  return {by_parent_.data() + starts_[number], by_parent_.data() + starts_[number + 1]};
}

}  // namespace rq
