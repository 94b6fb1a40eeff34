#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "io/input.hpp"

// Questions about the edges of a graph that a reader has made and does not trust yet.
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

}  // namespace rq
