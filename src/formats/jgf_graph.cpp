#include "formats/jgf_graph.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <tuple>

#include "formats/jgf_document.hpp"
#include "graph/children.hpp"

namespace rq {
namespace {

/// Measures how many levels each vertex heads, looking at every edge once.
class DepthCheck {
 public:
  DepthCheck(const Graph& graph, SubsystemId subsystem)
      : graph_(graph), subsystem_(subsystem), children_(graph, subsystem), levels_(graph.size()) {}

  std::optional<BadEdge> run() {
    for (const EdgeRun& run : graph_.edges(subsystem_)) {
      if (!fault_ && levels_[run.parent] == kUnknown) measure(run.parent, 1);
    }
    return fault_;
  }

 private:
  static constexpr std::uint8_t kUnknown = 0;
  static constexpr std::uint8_t kBeingMeasured = 255;
  static_assert(kMaxGraphDepth < kBeingMeasured);

  void measure(VertexId v, int level) {
    levels_[v] = kBeingMeasured;
    int below = 0;
    children_.for_each(v, [&](VertexId child) {
      if (fault_) return;
      if (levels_[child] == kBeingMeasured) {
        fault_ = {subsystem_, v, child, "closes a cycle"};
      } else if (level + std::max<int>(levels_[child], 1) > kMaxGraphDepth) {
        fault_ = {subsystem_, v, child,
                  "makes the graph more than " + std::to_string(kMaxGraphDepth) + " levels deep"};
      } else {
        if (levels_[child] == kUnknown) measure(child, level + 1);
        below = std::max<int>(below, levels_[child]);
      }
    });
    levels_[v] = below + 1;
  }

  const Graph& graph_;
  SubsystemId subsystem_;
  Children children_;
  std::vector<std::uint8_t> levels_;
  std::optional<BadEdge> fault_;
};

Error edge_error(const Input& input, const JgfDocument& document, const JgfDocument::Edge& edge,
                 const std::string& cause) {
  return input.error_at(edge.offset, "the edge from " + document.graph.name(edge.source) + " to " +
                                         document.graph.name(edge.target) + " " + cause);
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
      throw edge_error(input, document, edge, "is given twice");
    }
    graph.add_edges(edge.subsystem, edge.source, edge.target);
  }
  if (const auto bad = find_bad_edge(graph)) {
    const auto edge = std::ranges::find_if(document.edges, [&](const JgfDocument::Edge& e) {
      return e.subsystem == bad->subsystem && e.source == bad->source && e.target == bad->target;
    });
    throw edge_error(input, document, *edge, bad->cause);
  }
}

/// Whether `path` is `above`, a slash and the vertex's name.
bool follows_from(std::string_view path, std::string_view above, const Graph& graph, VertexId v) {
  if (!path.starts_with(above) || !path.substr(above.size()).starts_with('/')) return false;
  const std::string_view name = path.substr(above.size() + 1);
  const Kind& kind = graph.kind(v);
  // A path is looked up slash by slash, so one whose last name holds a slash is kept whole.
  if (!name.starts_with(kind.stem) || name.find('/') != std::string_view::npos) return false;
  char digits[20];
  char* const end =
      kind.numbered ? std::to_chars(digits, std::end(digits), graph.id(v)).ptr : digits;
  return name.substr(kind.stem.size()) == std::string_view(digits, end);
}

void set_roots_and_paths(const Input& input, JgfDocument& document) {
  Graph& graph = document.graph;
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

}  // namespace

std::optional<BadEdge> find_bad_edge(const Graph& graph) {
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    if (auto bad = DepthCheck(graph, s).run()) return bad;
  }
  return std::nullopt;
}

VertexId copy_vertex(const Graph& from, VertexId v, Graph& to) {
  Kind kind = from.kind(v);
  kind.type = to.add_type(from.type_name(kind.type));
  const VertexId copy = to.add_vertex(to.add_kind(kind), from.id(v), from.rank(v));
  to.set_serial(copy, from.serial(v));
  for (const auto& [key, value] : from.properties(v)) to.set_property(copy, key, value);
  if (from.is_down(v)) to.set_down(copy, true);
  return copy;
}

JgfGraph build_jgf_graph(const Input& input, const LoadOptions& options) {
  JgfDocument document(input, options.max_vertices);
  link_edges(input, document);
  set_roots_and_paths(input, document);
  JgfGraph built{std::move(document.graph), std::vector<std::uint32_t>(document.vertices.size())};
  std::ranges::transform(document.vertices, built.offsets.begin(), &JgfDocument::Vertex::offset);
  if (options.allowlist.empty()) return built;
  return apply_allowlist(built, input, options);
}

}  // namespace rq
