// Builds a machine from the ranks, hosts and children of an R.
#include "flux/rv1.hpp"

namespace rq {
namespace {

class Rv1Builder {
 public:
  Rv1Builder(const Input& input, const Rv1Document& document, const LoadOptions& options)
      : input_(input), document_(document), options_(options) {}

  Graph build() && {
    graph_.reserve(count_vertices());
    document_.ranks.for_each([&](std::int64_t rank) { ranks_.push_back(rank); });
    if (document_.hosts) hosts_ = document_.hosts->first(ranks_.size());
    nodes_.assign(ranks_.size(), kNoVertex);
    graph_.set_root(kContainment, graph_.add_vertex(plain_kind("cluster"), 0, -1));
    for (const Rv1Document::Entry& entry : document_.entries) add_entry(entry);
    add_properties();
    return std::move(graph_);
  }

 private:
  std::size_t count_vertices() const {
    Amount total = 1;
    for (const Rv1Document::Entry& entry : document_.entries) {
      Amount each = 1;
      for (const auto& child : entry.children) {
        if (options_.allows(child.name)) each = saturating_add(each, child.ids.size());
      }
      total = saturating_add(total, saturating_multiply(each, entry.ranks.size()));
      check_limit(total, "vertices", entry.offset);
    }
    return total;
  }

  void check_limit(std::size_t count, const char* what, std::size_t offset) const {
    const std::size_t limit = std::min<std::size_t>(options_.max_vertices, kNoVertex - 1);
    if (count <= limit) return;
    throw input_.error_at(offset,
                          "the R expands to more than " + std::to_string(limit) + " " + what);
  }

  KindId plain_kind(const std::string& type) {
    return graph_.add_kind({graph_.add_type(type), type});
  }

  /// The place among the ranks of the first that is at least `rank`.
  std::size_t index_of(std::int64_t rank) const {
    return std::ranges::lower_bound(ranks_, rank) - ranks_.begin();
  }

  void add_entry(const Rv1Document::Entry& entry) {
    std::vector<std::pair<KindId, const Idset*>> children;
    for (const auto& child : entry.children) {
      if (!options_.allows(child.name) || child.ids.empty()) continue;
      children.emplace_back(plain_kind(child.name), &child.ids);
    }
    entry.ranks.for_each([&](std::int64_t rank) {
      const VertexId parent = options_.allows("node") ? add_node(rank) : graph_.root(kContainment);
      const VertexId first = graph_.size();
      for (const auto& child : children) {
        child.second->for_each([&](std::int64_t id) { graph_.add_vertex(child.first, id, rank); });
      }
      graph_.add_edges(kContainment, parent, first, graph_.size() - first);
    });
  }

  /// The number that ends the host's name is the id, and the rest, if any, is the basename.
  VertexId add_node(std::int64_t rank) {
    const std::size_t index = index_of(rank);
    const std::string host = document_.hosts ? hosts_[index] : "node" + std::to_string(rank);
    const auto [basename, id] = parse_host_name(host);
    nodes_[index] = graph_.add_vertex(graph_.add_kind_named({kNode, basename}, host, id), id, rank);
    graph_.add_edges(kContainment, graph_.root(kContainment), nodes_[index]);
    return nodes_[index];
  }

  void add_properties() {
    if (!options_.allows("node")) return;
    std::size_t total = 0;
    for (const auto& property : document_.properties) {
      for (const Idset::Range& range : property.ids.ranges()) {
        total += index_of(saturating_add(range.last, 1)) - index_of(range.first);
      }
      check_limit(total, "properties", property.offset);
    }
    for (const auto& property : document_.properties) {
      for (const Idset::Range& range : property.ids.ranges()) {
        const std::size_t end = index_of(saturating_add(range.last, 1));
        for (std::size_t i = index_of(range.first); i < end; ++i) {
          graph_.set_property(nodes_[i], property.name, "");
        }
      }
    }
  }

  const Input& input_;
  const Rv1Document& document_;
  const LoadOptions& options_;
  Graph graph_;
  /// The ranks in rising order, and the host and the vertex of each.
  std::vector<std::int64_t> ranks_;
  std::vector<std::string> hosts_;
  std::vector<VertexId> nodes_;
};

Graph load_execution(const Input& input, const Rv1Document& document, const LoadOptions& options,
                     Warnings& warnings) {
  Graph graph = Rv1Builder(input, document, options).build();
  const auto warn = [&](const char* cause) {
    warnings.push_back(Error::located(input.name, 0, cause));
  };
  if (!document.hosts) {
    warn("there is no 'nodelist', nor a 'node' for each rank, so nodes are named by their ranks");
  } else if (document.hosts->size() > document.ranks.size()) {
    warn("'nodelist' has more hosts than 'R_lite' has ranks; the last ones are not loaded");
  }
  if (document.expires) warn("'expiration' is not applied: jobs may run past it");
  if (!document.portions.empty()) warn("'portions' describe a job's share, and are not loaded");
  return graph;
}

}  // namespace

Graph read_rv1exec(const Input& input, const LoadOptions& options, Warnings& warnings) {
  const Rv1Document document(input);
  if (document.has_scheduling_graph) {
    warnings.push_back(Error::located(
        input.name, 0, "the graph under 'scheduling' is not used; the format jgf loads it"));
  }
  return load_execution(input, document, options, warnings);
}

Graph read_rv1exec_force(const Input& input, const LoadOptions& options, Warnings& warnings) {
  return load_execution(input, Rv1Document(input), options, warnings);
}

}  // namespace rq
