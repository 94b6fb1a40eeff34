#include "formats/jgf_graph.hpp"
#include "graph/children.hpp"

namespace rq {
namespace {

/// Links each kept vertex of one subsystem to the nearest kept vertices below it.
class Relinker {
 public:
  Relinker(const Graph& whole, SubsystemId subsystem, const std::vector<VertexId>& new_ids,
           Graph& kept)
      : whole_(whole),
        subsystem_(subsystem),
        new_ids_(new_ids),
        kept_(kept),
        children_(whole, subsystem),
        reached_from_(whole.size(), kNoVertex) {}

  /// False if that means following more than `max_edges`, as it can where vertices share children.
  bool run(std::size_t max_edges) {
    for (VertexId v = 0; v < whole_.size() && followed_ <= max_edges; ++v) {
      if (new_ids_[v] != kNoVertex) link_below(v, v);
    }
    return followed_ <= max_edges;
  }

 private:
  void link_below(VertexId top, VertexId v) {
    children_.for_each(v, [&](VertexId child) {
      ++followed_;
      if (reached_from_[child] == top) return;
      reached_from_[child] = top;
      if (new_ids_[child] == kNoVertex) {
        link_below(top, child);
      } else {
        kept_.add_edges(subsystem_, new_ids_[top], new_ids_[child]);
      }
    });
  }

  const Graph& whole_;
  SubsystemId subsystem_;
  const std::vector<VertexId>& new_ids_;
  Graph& kept_;
  Children children_;
  std::vector<VertexId> reached_from_;
  std::size_t followed_ = 0;
};

bool is_root(const Graph& graph, VertexId v) {
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    if (graph.root(s) == v) return true;
  }
  return false;
}

}  // namespace

JgfGraph apply_allowlist(const JgfGraph& whole, const Input& input, const LoadOptions& options) {
  const Graph& graph = whole.graph;
  JgfGraph kept;
  std::vector<VertexId> new_ids(graph.size(), kNoVertex);
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (!options.allows(graph.type_name(graph.type(v))) && !is_root(graph, v)) continue;
    new_ids[v] = copy_vertex(graph, v, kept.graph);
    kept.offsets.push_back(whole.offsets[v]);
  }
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    kept.graph.add_subsystem(graph.subsystem_name(s));
    if (graph.root(s) != kNoVertex) kept.graph.set_root(s, new_ids[graph.root(s)]);
    if (!Relinker(graph, s, new_ids, kept.graph).run(options.max_vertices)) {
      throw Error(input.name, 0,
                  "moving up the children of dropped types makes more than " +
                      std::to_string(options.max_vertices) + " edges");
    }
    for (const auto& [v, path] : graph.given_paths(s)) {
      if (new_ids[v] != kNoVertex) kept.graph.set_path(s, new_ids[v], path);
    }
  }
  return kept;
}

}  // namespace rq
