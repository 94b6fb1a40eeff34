#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "flux/graph_shape.hpp"
#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

// What loading and attaching JGF share.
namespace rq {

/// The graph of a JGF file: a whole machine, or a part to attach, which needs no root.
struct JgfGraph {
  Graph graph;
  /// Where each vertex is in the file.
  std::vector<std::uint32_t> offsets;
};

/// Parses the file, links its vertices and checks that they form a hierarchy.
JgfGraph build_jgf_graph(const Input& input, const LoadOptions& options);

/// Any text is a type, but no job that asks for a `core` gets a `Core` or a `core `.
void warn_of_lookalike_types(const JgfGraph& file, const Input& input, Warnings& warnings);

/// Results name vertices by serial, so of those that share one, only the first may keep it.
void make_serials_unique(Graph& graph, const Input& input, Warnings& warnings);

/// Gives `copy` the serial, status and properties of `v`.
void copy_particulars(const Graph& from, VertexId v, Graph& to, VertexId copy);

/// "the edge from A to B closes a cycle", or that it leads too deep.
std::string fault_of_last_edge(const Graph& graph, const BadTrail& trail);

}  // namespace rq
