// Grafts the graph of a JGF file onto a live one.
#include "flux/jgf.hpp"
#include "flux/jgf_document.hpp"

namespace rq {
namespace {

class Attachment {
 public:
  Attachment(Graph& graph, const Input& input, const JgfGraph& file)
      : graph_(graph), input_(input), part_(file.graph), offsets_(file.offsets) {}

  void run(const LoadOptions& options, Warnings& warnings) {
    find_existing(warnings);
    add_new_vertices(options.max_vertices);
    for (SubsystemId s = 0; s < part_.subsystem_count(); ++s) link(s);
    check_shape();
    make_serials_unique(graph_, input_, warnings);
    warn_of_shared_path(graph_, first_new_, input_.name, warnings);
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
      const VertexId target = targets_[v] = counterpart(v, paths, matched);
      if (target == kNoVertex) continue;
      matched[target] = true;
      const std::string& type = graph_.type_name(graph_.type(target));
      if (type != part_.type_name(part_.type(v))) fail(v, "has the path of an existing " + type);
      if (warned || !would_change(v, target)) continue;
      warned = true;
      warnings.push_back(Error::located(
          input_.name, input_.line_at(offsets_[v]),
          part_.name(v) + " exists; existing vertices keep their size, status and properties"));
    }
  }

  /// By path and rank. Among siblings that share both, the serial decides, or else their order.
  VertexId counterpart(VertexId v, PathIndex& paths, const std::vector<bool>& matched) const {
    VertexId found = kNoVertex;
    for (SubsystemId s = 0; s < part_.subsystem_count() && found == kNoVertex; ++s) {
      const auto subsystem = graph_.find_subsystem(part_.subsystem_name(s));
      if (!subsystem) continue;
      for (const VertexId known : paths.find(*subsystem, part_.path(s, v))) {
        if (matched[known] || graph_.rank(known) != part_.rank(v)) continue;
        if (found == kNoVertex || graph_.serial(known) == part_.serial(v)) found = known;
      }
    }
    return found;
  }

  bool would_change(VertexId v, VertexId known) const {
    return part_.kind(v).size != graph_.kind(known).size ||
           (part_.is_down(v) && !graph_.is_down(known)) ||
           !std::ranges::includes(graph_.properties(known), part_.properties(v));
  }

  void add_new_vertices(std::size_t max_vertices) {
    for (VertexId v = 0; v < part_.size(); ++v) {
      if (targets_[v] != kNoVertex) continue;
      if (graph_.size() >= max_vertices) {
        fail(v, "takes the graph past " + std::to_string(max_vertices) + " vertices");
      }
      Kind kind = part_.kind(v);
      kind.type = graph_.add_type(part_.type_name(kind.type));
      targets_[v] = graph_.add_vertex(graph_.add_kind(kind), part_.id(v), part_.rank(v));
      copy_attributes(part_, v, graph_, targets_[v]);
    }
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
    for (VertexId v = 0; v < part_.size(); ++v) {
      if (!part_.given_paths(from).contains(v)) continue;
      if (targets_[v] < first_new_ && graph_.belongs_to(s, targets_[v])) continue;
      graph_.set_path(s, targets_[v], part_.path(from, v));
    }
    add_new_edges(from, s);
  }

  void add_new_edges(SubsystemId from, SubsystemId s) {
    const Children before(graph_, s);
    part_.for_each_edge(from, [&](VertexId source, VertexId target) {
      const VertexId parent = targets_[source];
      const VertexId child = targets_[target];
      const auto leads_to_child = [&](const EdgeRun& known) {
        return child >= known.first_child && child < known.first_child + known.count;
      };
      const bool exists =
          child < first_new_ && (graph_.parent(s, child) == parent ||
                                 std::ranges::any_of(before.of(parent), leads_to_child));
      if (!exists) graph_.add_edges(s, parent, child);
    });
  }

  void check_shape() const {
    if (const auto trail = find_bad_trail(graph_)) {
      throw Error(input_.name, 0, "with this file attached, " + fault_of_last_edge(graph_, *trail));
    }
    const std::vector<bool> connected = find_connected(graph_);
    for (VertexId v = 0; v < part_.size(); ++v) {
      if (targets_[v] >= first_new_ && !connected[targets_[v]]) {
        fail(v, "is new, and no edges lead to it from a vertex of the graph");
      }
    }
  }

  Graph& graph_;
  const Input& input_;
  const Graph& part_;
  const std::vector<std::uint32_t>& offsets_;
  const VertexId first_new_ = graph_.size();
  /// The vertex of `graph_` for each vertex of `part_`.
  std::vector<VertexId> targets_;
};

}  // namespace

void attach_jgf(Graph& graph, const Input& input, const LoadOptions& options, Warnings& warnings) {
  const JgfGraph file = build_jgf_graph(input, options);
  warn_of_lookalike_types(file, input, warnings);
  Attachment(graph, input, file).run(options, warnings);
}

}  // namespace rq
