#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/input.hpp"
#include "formats/load_options.hpp"
#include "graph/graph.hpp"

namespace rq {

/// The graph of a JGF file: a whole machine, or a part to attach, which needs no root.
struct JgfGraph {
  Graph graph;
  /// Where each vertex is in the file.
  std::vector<std::uint32_t> offsets;
};

/// Parses the file, links its vertices and checks that they form a hierarchy.
JgfGraph build_jgf_graph(const Input& input, const LoadOptions& options);

/// Keeps the roots and the types that `options` allows; the children of the others move up.
JgfGraph apply_allowlist(const JgfGraph& whole, const Input& input, const LoadOptions& options);

/// Adds to `to` a vertex like `v`, with no edges or paths.
VertexId copy_vertex(const Graph& from, VertexId v, Graph& to);

struct BadEdge {
  SubsystemId subsystem;
  VertexId source;
  VertexId target;
  std::string cause;
};

/// An edge that closes a cycle or leads deeper than kMaxGraphDepth, if there is one.
std::optional<BadEdge> find_bad_edge(const Graph& graph);

}  // namespace rq
