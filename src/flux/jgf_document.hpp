#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "flux/json_reader.hpp"
#include "graph/graph.hpp"

namespace rq {

/// How many subsystems a file may name. Each costs memory for every vertex.
inline constexpr std::size_t kMaxJgfSubsystems = 32;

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

}  // namespace rq
