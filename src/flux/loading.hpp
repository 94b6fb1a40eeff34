// What readers do with a graph that they have made: check its shape, and apply the allowlist.
#pragma once

#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

namespace rq {

/// A way down that ends where it began, or else leads deeper than kMaxGraphDepth.
struct BadTrail {
  SubsystemId subsystem;
  /// At least two, each the parent of the next.
  std::vector<VertexId> vertices;
  bool is_cycle;
};

/// Looks at each edge once.
std::optional<BadTrail> find_bad_trail(const Graph& graph, SubsystemId s);
/// The same in any subsystem.
std::optional<BadTrail> find_bad_trail(const Graph& graph);

/// "makes the machine more than 200 levels deep"
std::string makes_too_deep();

/// Whether each vertex lies below the root of some subsystem.
std::vector<bool> find_connected(const Graph& graph);

/// Warns once if a vertex from `first` on has the path of another.
void warn_of_shared_path(const Graph& graph, VertexId first, const std::string& file,
                         Warnings& warnings);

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
