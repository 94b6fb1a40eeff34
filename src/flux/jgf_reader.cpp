// Links the vertices of a JGF document into a graph, and checks its shape.
#include <fmt/core.h>

#include <set>
#include <tuple>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "flux/jgf.hpp"
#include "flux/jgf_document.hpp"

namespace rq {
namespace {

std::string edge_name(const Graph& graph, VertexId source, VertexId target) {
  return "the edge from " + graph.name(source) + " to " + graph.name(target);
}

/// Older files pair each edge with one that leads back from the child to its parent.
bool leads_back_to_parent(const JgfDocument& document, const JgfDocument::Edge& edge) {
  const auto from = document.path(edge.subsystem, edge.source);
  const auto to = document.path(edge.subsystem, edge.target);
  return from && to && to->size() < from->size() && from->substr(0, from->rfind('/')) == *to;
}

void link_edges(const Input& input, JgfDocument& document) {
  Graph& graph = document.graph;
  // A vertex's first edge is known from its parent; few have more.
  std::set<std::tuple<SubsystemId, VertexId, VertexId>> further_edges;
  for (const JgfDocument::Edge& edge : document.edges) {
    if (leads_back_to_parent(document, edge)) continue;
    const VertexId parent = graph.parent(edge.subsystem, edge.target);
    if (parent == edge.source ||
        (parent != kNoVertex &&
         !further_edges.emplace(edge.subsystem, edge.source, edge.target).second)) {
      throw input.error_at(edge.offset,
                           edge_name(graph, edge.source, edge.target) + " is given twice");
    }
    graph.add_edges(edge.subsystem, edge.source, edge.target);
  }
  if (const auto trail = find_bad_trail(graph)) {
    const auto last = std::ranges::find_if(document.edges, [&](const JgfDocument::Edge& edge) {
      return edge.subsystem == trail->subsystem && edge.source == trail->vertices.end()[-2] &&
             edge.target == trail->vertices.back();
    });
    throw input.error_at(last->offset, fault_of_last_edge(graph, *trail));
  }
}

/// Whether `path` is `above`, a slash and the vertex's name.
bool follows_from(std::string_view path, std::string_view above, const Graph& graph, VertexId v) {
  return path.starts_with(above) && path.substr(above.size()).starts_with('/') &&
         graph.kind(v).gives_name(graph.id(v), path.substr(above.size() + 1));
}

void set_roots_and_paths(const Input& input, JgfDocument& document) {
  Graph& graph = document.graph;
  if (document.paths.empty()) {
    for (const JgfDocument::Edge& edge : document.edges) {
      if (graph.parent(edge.subsystem, edge.source) != kNoVertex) continue;
      graph.set_root(edge.subsystem, edge.source);
    }
  }
  for (VertexId v = 0; v < graph.size(); ++v) {
    for (const auto& [path, s] : document.paths_of(v)) {
      const VertexId parent = graph.parent(s, v);
      std::optional<std::string_view> above;
      if (parent != kNoVertex) {
        above = document.path(s, parent);
      } else if (path.rfind('/') == 0) {
        if (graph.root(s) != kNoVertex) {
          throw input.error_at(document.vertices[v].offset,
                               "subsystem '" + graph.subsystem_name(s) + "' has two roots, " +
                                   graph.name(graph.root(s)) + " and " + graph.name(v));
        }
        graph.set_root(s, v);
        above = "";
      }
      if (!above || !follows_from(path, *above, graph, v)) graph.set_path(s, v, std::string(path));
    }
  }
}

JgfGraph apply_allowlist(const JgfGraph& whole, const Input& input, const LoadOptions& options) {
  auto [graph, new_ids] = allowed_part(whole.graph, options, input.name);
  std::vector<std::uint32_t> offsets;
  for (VertexId v = 0; v < whole.graph.size(); ++v) {
    if (new_ids[v] == kNoVertex) continue;
    copy_attributes(whole.graph, v, graph, new_ids[v]);
    offsets.push_back(whole.offsets[v]);
  }
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    for (const auto& [v, path] : whole.graph.given_paths(s)) {
      if (new_ids[v] != kNoVertex) graph.set_path(s, new_ids[v], path);
    }
  }
  return {std::move(graph), std::move(offsets)};
}

}  // namespace

JgfGraph build_jgf_graph(const Input& input, const LoadOptions& options) {
  JgfDocument document(input, options.max_vertices);
  link_edges(input, document);
  set_roots_and_paths(input, document);
  JgfGraph built{std::move(document.graph), std::vector<std::uint32_t>(document.vertices.size())};
  std::ranges::transform(document.vertices, built.offsets.begin(), &JgfDocument::Vertex::offset);
  if (options.allowlist.empty()) return built;
  return apply_allowlist(built, input, options);
}

void warn_of_lookalike_types(const JgfGraph& file, const Input& input, Warnings& warnings) {
  const Graph& graph = file.graph;
  std::vector<bool> seen(graph.type_count());
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (seen[graph.type(v)]) continue;
    seen[graph.type(v)] = true;
    const std::string& type = graph.type_name(graph.type(v));
    const std::string plain = lower_case(trim(type, " \t.,;"));
    if (plain == type || !graph.find_type(plain)) continue;
    warnings.push_back(Error::located(input.name, input.line_at(file.offsets[v]),
                                      fmt::format("type '{}' is not the type '{}'", type, plain)));
    return;
  }
}

void make_serials_unique(Graph& graph, const Input& input, Warnings& warnings) {
  std::int64_t highest = -1;
  for (VertexId v = 0; v < graph.size(); ++v) highest = std::max(highest, graph.serial(v));

  // Serials are usually dense enough for a bit each.
  std::vector<bool> taken(std::size_t{64} * graph.size());
  std::set<std::int64_t> taken_beyond;
  std::size_t renumbered = 0;
  for (VertexId v = 0; v < graph.size(); ++v) {
    const std::int64_t serial = graph.serial(v);
    if (static_cast<std::size_t>(serial) >= taken.size()) {
      if (taken_beyond.insert(serial).second) continue;
    } else if (!taken[serial]) {
      taken[serial] = true;
      continue;
    }
    if (highest == kUnbounded) {
      throw Error(input.name, 0, "two vertices have uniq_id " + std::to_string(serial));
    }
    graph.set_serial(v, ++highest);
    ++renumbered;
  }
  if (renumbered == 0) return;
  const std::string cause = "vertices given a new uniq_id because theirs was taken: ";
  warnings.push_back(Error::located(input.name, 0, cause + std::to_string(renumbered)));
}

void copy_attributes(const Graph& from, VertexId v, Graph& to, VertexId copy) {
  to.set_serial(copy, from.serial(v));
  for (const auto& [key, value] : from.properties(v)) to.set_property(copy, key, value);
  if (from.is_down(v)) to.set_down(copy, true);
}

std::string fault_of_last_edge(const Graph& graph, const BadTrail& trail) {
  return edge_name(graph, trail.vertices.end()[-2], trail.vertices.back()) + " " +
         (trail.is_cycle ? "closes a cycle" : makes_too_deep());
}

Graph read_jgf(const Input& input, const LoadOptions& options, Warnings& warnings) {
  JgfGraph file = build_jgf_graph(input, options);
  Graph& graph = file.graph;
  graph.hide_units();
  const std::vector<bool> connected = find_connected(graph);
  const std::size_t strays = std::count(connected.begin(), connected.end(), false);
  if (strays == graph.size()) {
    throw Error(input.name, 0,
                "the graph has no root: a vertex with no parent and a path such as /cluster0");
  }
  if (strays > 0) {
    const VertexId first = std::find(connected.begin(), connected.end(), false) - connected.begin();
    warnings.push_back(Error::located(
        input.name, input.line_at(file.offsets[first]),
        "no edges lead from a root to " + graph.name(first) +
            (strays > 1 ? " and " + std::to_string(strays - 1) + " more vertices" : "") +
            "; such vertices are never matched"));
  }
  warn_of_lookalike_types(file, input, warnings);
  make_serials_unique(graph, input, warnings);
  return std::move(graph);
}

}  // namespace rq
