// Boost.Graph's writers are not used: the GraphML one gives every vertex a value for every key, and
// the DOT one would only put braces around the labels made here.

#include "report/graph_output.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ostream>

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "io/dot_text.hpp"
#include "io/xml_text.hpp"

namespace rq {
namespace {

/// The part of a graph that lies in some of its subsystems.
class View {
 public:
  View(const Graph& graph, std::span<const SubsystemId> subsystems)
      : graph_(graph), homes_(graph.size(), kNowhere) {
    for (const SubsystemId s : subsystems) {
      if (std::ranges::find(subsystems_, s) == subsystems_.end()) subsystems_.push_back(s);
    }
    const auto include = [&](SubsystemId s, VertexId v) {
      if (homes_[v] == kNowhere) homes_[v] = s;
    };
    for (const SubsystemId s : subsystems_) {
      for (VertexId v = 0; v < graph.size(); ++v) {
        if (graph.belongs_to(s, v)) include(s, v);
      }
      for (const EdgeRun& run : graph.edges(s)) include(s, run.parent);
    }
  }

  const Graph& graph() const { return graph_; }
  std::span<const SubsystemId> subsystems() const { return subsystems_; }

  /// Gives each vertex with the first of the subsystems that has it.
  template <typename Visit>
  void for_each_vertex(Visit visit) const {
    for (VertexId v = 0; v < graph_.size(); ++v) {
      if (homes_[v] != kNowhere) visit(v, homes_[v]);
    }
  }

  template <typename Visit>
  void for_each_edge(Visit visit) const {
    for (const SubsystemId s : subsystems_) {
      graph_.for_each_edge(s, [&](VertexId parent, VertexId child) { visit(parent, child, s); });
    }
  }

 private:
  static constexpr SubsystemId kNowhere = ~SubsystemId{0};

  const Graph& graph_;
  std::vector<SubsystemId> subsystems_;
  std::vector<SubsystemId> homes_;
};

void write_dot(const View& view, std::ostream& out) {
  const Graph& graph = view.graph();
  out << dot_opening("resources");
  view.for_each_vertex([&](VertexId v, SubsystemId s) {
    const Kind& kind = graph.kind(v);
    std::string label = graph.name(v);
    if (kind.size != 1 || !kind.unit.empty()) label += "\n" + std::to_string(kind.size);
    if (!kind.unit.empty()) label += " " + kind.unit;
    if (graph.is_down(v)) label += "\ndown";
    out << "  " << graph.serial(v) << " [label=" << dot_quoted(label) << ", color=\""
        << dot_colors(s).line << "\", fillcolor=\"" << dot_colors(s).fill << "\"];\n";
  });
  view.for_each_edge([&](VertexId parent, VertexId child, SubsystemId s) {
    out << "  " << graph.serial(parent) << " -> " << graph.serial(child) << " [color=\""
        << dot_colors(s).line << '"';
    if (view.subsystems().size() > 1) out << ", label=" << dot_quoted(graph.subsystem_name(s));
    out << "];\n";
  });
  out << "}\n";
}

void write_graphml(const View& view, std::ostream& out) {
  const Graph& graph = view.graph();
  const auto declare = [&](std::string_view id, const char* domain, std::string_view name,
                           const char* type) {
    out << "  <key id=\"" << id << "\" for=\"" << domain << "\" attr.name=\"" << xml_escaped(name)
        << "\" attr.type=\"" << type << "\"/>\n";
  };
  const auto data = [&](std::string_view key, std::string_view value) {
    out << "<data key=\"" << key << "\">" << xml_escaped(value) << "</data>";
  };
  const auto path_key = [](SubsystemId s) { return "path" + std::to_string(s); };

  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
         "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n";
  for (const char* key : {"type", "basename", "name", "unit", "status"}) {
    declare(key, "node", key, "string");
  }
  for (const char* key : {"id", "rank", "size"}) declare(key, "node", key, "long");
  declare("divisible", "node", "divisible", "boolean");
  for (const SubsystemId s : view.subsystems()) {
    declare(path_key(s), "node", "path." + graph.subsystem_name(s), "string");
  }
  std::map<std::string_view, std::string> property_keys;
  view.for_each_vertex([&](VertexId v, SubsystemId /*home*/) {
    for (const auto& property : graph.properties(v)) {
      const std::string id = "property" + std::to_string(property_keys.size());
      if (property_keys.try_emplace(property.first, id).second) {
        declare(id, "node", "property." + property.first, "string");
      }
    }
  });
  declare("subsystem", "edge", "subsystem", "string");

  out << "  <graph id=\"resources\" edgedefault=\"directed\">\n";
  view.for_each_vertex([&](VertexId v, SubsystemId /*home*/) {
    const Kind& kind = graph.kind(v);
    out << "    <node id=\"n" << graph.serial(v) << "\">";
    data("type", graph.type_name(kind.type));
    data("basename", kind.basename);
    data("name", graph.name(v));
    data("id", std::to_string(graph.id(v)));
    data("rank", std::to_string(graph.rank(v)));
    data("size", std::to_string(kind.size));
    if (!kind.unit.empty()) data("unit", kind.unit);
    if (kind.divisible) data("divisible", "true");
    data("status", graph.is_down(v) ? "down" : "up");
    for (const SubsystemId s : view.subsystems()) {
      if (graph.belongs_to(s, v)) data(path_key(s), graph.path(s, v));
    }
    for (const auto& [name, value] : graph.properties(v)) data(property_keys[name], value);
    out << "</node>\n";
  });
  view.for_each_edge([&](VertexId parent, VertexId child, SubsystemId s) {
    out << "    <edge source=\"n" << graph.serial(parent) << "\" target=\"n" << graph.serial(child)
        << "\">";
    data("subsystem", graph.subsystem_name(s));
    out << "</edge>\n";
  });
  out << "  </graph>\n</graphml>\n";
}

constexpr std::array<std::string_view, 2> kNames = {"dot", "graphml"};
constexpr std::array kWriters = {write_dot, write_graphml};

}  // namespace

std::span<const std::string_view> graph_format_names() { return kNames; }

void write_graph(const Graph& graph, std::span<const SubsystemId> subsystems,
                 std::string_view format, std::ostream& out) {
  kWriters[check_choice("graph format", format, kNames)](View(graph, subsystems), out);
}

}  // namespace rq
