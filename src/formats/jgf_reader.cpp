#include "formats/jgf_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/spelling.hpp"
#include "formats/jgf_graph.hpp"
#include "graph/children.hpp"
#include "graph/paths.hpp"

namespace rq {
namespace {

/// Whether each vertex lies below the root of some subsystem.
std::vector<bool> find_connected(const Graph& graph) {
  std::vector<bool> connected(graph.size());
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    if (graph.root(s) == kNoVertex) continue;
    const Children children(graph, s);
    std::vector<bool> seen(graph.size());
    connected[graph.root(s)] = true;
    for (std::vector<VertexId> pending{graph.root(s)}; !pending.empty();) {
      const VertexId parent = pending.back();
      pending.pop_back();
      children.for_each(parent, [&](VertexId v) {
        if (!seen[v] && children.any(v)) pending.push_back(v);
        seen[v] = connected[v] = true;
      });
    }
  }
  return connected;
}

/// Results name vertices by serial, so of those that share one, only the first may keep it.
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
  if (renumbered > 0) {
    warnings.push_back(Error::located(
        input.name, 0,
        "vertices given a new uniq_id because theirs was taken: " + std::to_string(renumbered)));
  }
}

/// Any text is a type, but no job that asks for a `core` gets a `Core` or a `core `.
void warn_of_lookalike_types(const JgfGraph& file, const Input& input, Warnings& warnings) {
  constexpr std::string_view kStray = " \t.,;";
  const Graph& graph = file.graph;
  std::vector<bool> seen(graph.type_count());
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (seen[graph.type(v)]) continue;
    seen[graph.type(v)] = true;
    const std::string& type = graph.type_name(graph.type(v));
    std::string plain = lower_case(type);
    plain.erase(plain.find_last_not_of(kStray) + 1).erase(0, plain.find_first_not_of(kStray));
    if (plain == type || !graph.find_type(plain)) continue;
    warnings.push_back(Error::located(input.name, input.line_at(file.offsets[v]),
                                      fmt::format("type '{}' is not the type '{}'", type, plain)));
    return;
  }
}

/// Grafts the graph of a file onto a live one.
class Attachment {
 public:
  Attachment(Graph& graph, const Input& input, JgfGraph file)
      : graph_(graph),
        input_(input),
        part_(std::move(file.graph)),
        offsets_(std::move(file.offsets)),
        first_new_(graph.size()) {}

  void run(const LoadOptions& options, Warnings& warnings) {
    find_existing(warnings);
    for (VertexId v = 0; v < part_.size(); ++v) {
      if (targets_[v] != kNoVertex) continue;
      if (graph_.size() >= options.max_vertices) {
        fail(v, "takes the graph past " + std::to_string(options.max_vertices) + " vertices");
      }
      targets_[v] = copy_vertex(part_, v, graph_);
    }
    for (SubsystemId s = 0; s < part_.subsystem_count(); ++s) link(s);
    if (const auto bad = find_bad_edge(graph_)) {
      throw Error(input_.name, 0,
                  "with this file attached, the edge from " + graph_.name(bad->source) + " to " +
                      graph_.name(bad->target) + " " + bad->cause);
    }
    const std::vector<bool> connected = find_connected(graph_);
    for (VertexId v = 0; v < part_.size(); ++v) {
      if (targets_[v] >= first_new_ && !connected[targets_[v]]) {
        fail(v, "is new, and no edges lead to it from a vertex of the graph");
      }
    }
    make_serials_unique(graph_, input_, warnings);
  }

 private:
  [[noreturn]] void fail(VertexId v, const std::string& cause) const {
    throw input_.error_at(offsets_[v], part_.name(v) + " " + cause);
  }

  void find_existing(Warnings& warnings) {
    PathIndex paths(graph_);
    std::vector<bool> matched(graph_.size());
    bool warned = false;
    targets_.assign(part_.size(), kNoVertex);
    for (VertexId v = 0; v < part_.size(); ++v) {
      VertexId& target = targets_[v];
      for (SubsystemId s = 0; s < part_.subsystem_count() && target == kNoVertex; ++s) {
        const auto subsystem = graph_.find_subsystem(part_.subsystem_name(s));
        if (!subsystem) continue;
        for (const VertexId known : paths.find(*subsystem, part_.path(s, v))) {
          if (matched[known] || graph_.rank(known) != part_.rank(v)) continue;
          if (target == kNoVertex || graph_.serial(known) == part_.serial(v)) target = known;
        }
      }
      if (target == kNoVertex) continue;
      matched[target] = true;
      const std::string& type = graph_.type_name(graph_.type(target));
      if (type != part_.type_name(part_.type(v))) fail(v, "has the path of an existing " + type);
      if (!warned && would_change(v, target)) {
        warned = true;
        warnings.push_back(Error::located(
            input_.name, input_.line_at(offsets_[v]),
            part_.name(v) + " exists; existing vertices keep their size, status and properties"));
      }
    }
  }

  bool would_change(VertexId v, VertexId known) const {
    return part_.kind(v).size != graph_.kind(known).size ||
           (part_.is_down(v) && !graph_.is_down(known)) ||
           !std::ranges::includes(graph_.properties(known), part_.properties(v));
  }

  void link(SubsystemId from) {
    const SubsystemId s = graph_.add_subsystem(part_.subsystem_name(from));
    if (const VertexId root = part_.root(from); root != kNoVertex) {
      if (graph_.root(s) == kNoVertex) graph_.set_root(s, targets_[root]);
      if (graph_.root(s) != targets_[root]) {
        fail(root, "would be a second root beside " + graph_.name(graph_.root(s)));
      }
    }
    // Vertices that were already in the subsystem keep their paths.
    std::vector<VertexId> newcomers;
    for (VertexId v = 0; v < part_.size(); ++v) {
      if (part_.belongs_to(from, v) &&
          (targets_[v] >= first_new_ || !graph_.belongs_to(s, targets_[v]))) {
        newcomers.push_back(v);
      }
    }
    const Children before(graph_, s);
    for (const EdgeRun& run : part_.edges(from)) {
      const VertexId parent = targets_[run.parent];
      for (VertexId v = run.first_child; v < run.first_child + run.count; ++v) {
        const VertexId child = targets_[v];
        const auto leads_to_child = [&](const EdgeRun& known) {
          return child >= known.first_child && child < known.first_child + known.count;
        };
        const bool exists =
            child < first_new_ && (graph_.parent(s, child) == parent ||
                                   std::ranges::any_of(before.of(parent), leads_to_child));
        if (!exists) graph_.add_edges(s, parent, child);
      }
    }
    for (const VertexId v : newcomers) {
      const auto given = part_.given_paths(from).find(v);
      if (given != part_.given_paths(from).end()) graph_.set_path(s, targets_[v], given->second);
    }
  }

  Graph& graph_;
  const Input& input_;
  Graph part_;
  std::vector<std::uint32_t> offsets_;
  VertexId first_new_;
  /// The vertex of `graph_` for each vertex of `part_`.
  std::vector<VertexId> targets_;
};

}  // namespace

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

void attach_jgf(Graph& graph, const Input& input, const LoadOptions& options, Warnings& warnings) {
  JgfGraph file = build_jgf_graph(input, options);
  warn_of_lookalike_types(file, input, warnings);
  Attachment(graph, input, std::move(file)).run(options, warnings);
}

}  // namespace rq
