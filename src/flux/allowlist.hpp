#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "graph/load_options.hpp"

namespace rq {

struct AllowedPart {
  /// With kinds, ids, ranks, roots and edges only: no serials, statuses, properties or given paths.
  Graph graph;
  /// For each vertex of the whole, its index here or kNoVertex.
  std::vector<VertexId> new_ids;
};

/// Keeps the roots and the types that `options` allows. The children of the others move up, and
/// edges keep their order. `whole` must have no BadTrail. Throws if there come to be too many
/// edges, as there can where vertices share children.
AllowedPart allowed_part(const Graph& whole, const LoadOptions& options, const std::string& file);

}  // namespace rq
