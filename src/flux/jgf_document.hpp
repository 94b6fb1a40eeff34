// The steps that the readers of JGF share: from text to a document, and from that to a graph.
#pragma once

#include "flux/json_reader.hpp"
#include "flux/loading.hpp"

namespace rq {

/// What a JGF file says, with the defaults filled in, before its shape is checked. It refers to
/// the input's text. Offsets have 32 bits because simdjson reads no more than that.
struct JgfDocument {
  struct Path {
    std::string_view text;
    SubsystemId subsystem;
  };
  struct Vertex {
    std::uint32_t offset;
    /// One past its last entry in `paths`.
    std::uint32_t paths_end;
    bool exclusive;
  };
  struct Edge {
    VertexId source;
    VertexId target;
    SubsystemId subsystem;
    std::uint32_t offset;
  };

  /// Reads {"graph": ...}, alone or as the `scheduling` key of an R. Throws if it is malformed,
  /// repeats an id, has an edge to nowhere, or has more than `max_vertices` vertices or edges.
  JgfDocument(const Input& input, std::size_t max_vertices);

  std::span<const Path> paths_of(VertexId v) const {
    return {paths.data() + (v == 0 ? 0 : vertices[v - 1].paths_end),
            paths.data() + vertices[v].paths_end};
  }
  std::optional<std::string_view> path(SubsystemId subsystem, VertexId v) const;

  /// Owns the strings that had escapes.
  JsonReader reader;
  /// The vertices in file order, with no roots, edges or paths.
  Graph graph;
  std::vector<Vertex> vertices;
  std::vector<Path> paths;
  std::vector<Edge> edges;
};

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
void copy_attributes(const Graph& from, VertexId v, Graph& to, VertexId copy);

/// "the edge from A to B closes a cycle", or that it leads too deep.
std::string fault_of_last_edge(const Graph& graph, const BadTrail& trail);

}  // namespace rq
