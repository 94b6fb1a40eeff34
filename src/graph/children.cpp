#include "graph/children.hpp"

#include <algorithm>

namespace rq {

Children::Children(const Graph& graph, SubsystemId subsystem)
    : by_parent_(graph.edges(subsystem).begin(), graph.edges(subsystem).end()),
      is_parent_(graph.size()) {
  std::ranges::stable_sort(by_parent_, {}, &EdgeRun::parent);
  for (const EdgeRun& run : by_parent_) is_parent_[run.parent] = true;
}

std::span<const EdgeRun> Children::of(VertexId parent) const {
  if (!any(parent)) return {};
  const auto first = std::ranges::lower_bound(by_parent_, parent, {}, &EdgeRun::parent);
  const auto end = std::find_if(first, by_parent_.end(),
                                [&](const EdgeRun& run) { return run.parent != parent; });
  return {first, end};
}

}  // namespace rq
