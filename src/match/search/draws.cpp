#include "match/search/draws.hpp"

#include <algorithm>

namespace rq {

std::span<const Place> Draws::pools_at(VertexId level, const Step& step) {
  const auto [pools, is_new] = pools_.try_emplace({level, step.type});
  if (!is_new) return pools->second;

  const Graph& graph = tree_.graph();
  std::vector<Place>& found = pools->second;
  const Children& children =
      children_.try_emplace(step.subsystem, graph, step.subsystem).first->second;
  children.for_each(level, [&](VertexId v) {
    if (graph.type(v) == step.type) found.push_back(tree_.place_of(v));
  });
  std::ranges::stable_sort(found, {}, [&](Place p) { return graph.id(tree_.vertex_at(p)); });
  return found;
}

}  // namespace rq
