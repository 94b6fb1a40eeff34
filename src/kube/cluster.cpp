// Arranges nodes as a graph, below the levels of --topology.
#include "kube/nodes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace rq::kube {
namespace {

/// The ledger adds up a type's pools across the cluster, and what overdraws them.
constexpr Amount kMaxTotal = kUnbounded / 4;

/// A slash would split a path.
std::string without_slashes(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name;
}

class ClusterBuilder {
 public:
  ClusterBuilder(const LoadOptions& options, std::vector<Level> levels)
      : options_(options), levels_(std::move(levels)), domain_counts_(levels_.size()) {
    graph_.add_type(kPodsType);
    const KindId cluster = graph_.add_kind({kCluster, "cluster", "cluster", true, 1, ""});
    graph_.set_root(kContainment, graph_.add_vertex(cluster, 0, -1));
    record_levels(graph_, levels_);
  }

  /// Goes on from a graph that was built earlier.
  ClusterBuilder(const LoadOptions& options, Graph graph)
      : options_(options), levels_(levels_of(graph)), graph_(std::move(graph)) {
    levels_.pop_back();
    domain_counts_.resize(levels_.size());
    for (VertexId v = 0; v < graph_.size(); ++v) {
      const std::string& type = graph_.type_name(graph_.type(v));
      next_serial_ = std::max(next_serial_, graph_.serial(v) + 1);
      next_rank_ = std::max(next_rank_, graph_.rank(v) + 1);
      totals_[type] = saturating_add(totals_[type], graph_.kind(v).size);
      const auto level = std::ranges::find(levels_, type, &Level::type);
      if (level == levels_.end()) continue;
      std::int64_t& count = domain_counts_[level - levels_.begin()];
      count = std::max(count, graph_.id(v) + 1);
      if (const std::string* const value = find_named(graph_.properties(v), level->label)) {
        domains_[{graph_.parent(kContainment, v), *value}] = v;
      }
    }
  }

  Graph build(std::span<const Node> nodes) {
    // Siblings get consecutive ids and serials, which the matcher is quickest on.
    std::map<VertexId, std::vector<const Node*>> by_parent;
    for (const Node& node : nodes) by_parent[parent_of(node)].push_back(&node);
    std::vector<std::pair<VertexId, const Node*>> added;
    for (const auto& [parent, children] : by_parent) {
      for (const Node* node : children) {
        added.emplace_back(add_node(parent, *node, next_rank_++), node);
      }
    }
    for (const auto& [vertex, node] : added) {
      for (const Units& pool : node->pools) add_pool(vertex, pool);
    }
    return std::move(graph_);
  }

 private:
  VertexId add(VertexId parent, KindId kind, std::int64_t id, std::int32_t rank) {
    if (graph_.size() >= options_.max_vertices) {
      throw Error(fmt::format("the cluster has more than {} vertices", options_.max_vertices));
    }
    const VertexId vertex = graph_.add_vertex(kind, id, rank);
    graph_.add_edges(kContainment, parent, vertex);
    // After a removal, the serials are ahead of the ids.
    if (next_serial_ > vertex) graph_.set_serial(vertex, next_serial_++);
    return vertex;
  }

  /// A node that lacks a level's label lies in no domain of that level or of those below it.
  VertexId parent_of(const Node& node) {
    VertexId parent = graph_.root(kContainment);
    for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
      const auto label = node.properties.find(levels_[depth].label);
      if (label == node.properties.end()) break;
      const auto [domain, is_new] = domains_.try_emplace({parent, label->second});
      if (is_new) domain->second = add_domain(parent, depth, label->second);
      parent = domain->second;
    }
    return parent;
  }

  VertexId add_domain(VertexId parent, std::size_t depth, const std::string& value) {
    const Level& level = levels_[depth];
    const std::string name = value.starts_with(level.type) ? value : level.type + '-' + value;
    const std::int64_t id = domain_counts_[depth]++;
    const Kind kind{graph_.add_type(level.type), level.type, "", true, 1, ""};
    const VertexId domain =
        add(parent, graph_.add_kind_named(kind, without_slashes(name), id), id, -1);
    graph_.set_property(domain, level.label, value);
    return domain;
  }

  VertexId add_node(VertexId parent, const Node& node, std::int32_t id) {
    const KindId kind = graph_.add_kind_named({kNode, "node", "", true, 1, ""}, node.name, id);
    const VertexId vertex = add(parent, kind, id, id);
    for (const auto& [key, value] : node.properties) graph_.set_property(vertex, key, value);
    return vertex;
  }

  void add_pool(VertexId node, const Units& pool) {
    if (pool.type != kPodsType && !options_.allows(pool.type)) return;
    Amount& total = totals_[pool.type];
    total = saturating_add(total, pool.amount);
    if (total > kMaxTotal) {
      throw Error(fmt::format("with the node {}, the cluster has more {} than the limit of {}",
                              quote_briefly(graph_.name(node)), quote_briefly(pool.type),
                              kMaxTotal));
    }
    const std::string name = without_slashes(pool.type);
    const Kind kind{graph_.add_type(pool.type), name, name, false, pool.amount,
                    std::string(pool.unit),     true};
    add(node, graph_.add_kind(kind), 0, graph_.rank(node));
  }

  const LoadOptions& options_;
  std::vector<Level> levels_;
  std::vector<std::int64_t> domain_counts_;
  /// By parent and the label's value.
  std::map<std::pair<VertexId, std::string>, VertexId> domains_;
  std::map<std::string, Amount> totals_;
  std::int32_t next_rank_ = 0;
  std::int64_t next_serial_ = 0;
  Graph graph_;
};

void warn_of_unlabelled(std::span<const Node> nodes, const Level& level, Warnings& warnings) {
  const auto lacks = [&](const Node& node) { return !node.properties.contains(level.label); };
  const auto first = std::ranges::find_if(nodes, lacks);
  if (first == nodes.end()) return;
  warnings.push_back(fmt::format("nodes without the label {} are in no {}: {} in all, such as {}",
                                 level.label, level.type, std::ranges::count_if(nodes, lacks),
                                 quote_briefly(first->name)));
}

}  // namespace

std::vector<std::string_view> labels_of(std::span<const Node> nodes) {
  std::set<std::string_view> labels;
  for (const Node& node : nodes) {
    for (const auto& property : node.properties) labels.insert(property.first);
  }
  return {labels.begin(), labels.end()};
}

Graph make_cluster(std::span<const Node> nodes, const LoadOptions& options, Warnings& warnings) {
  std::vector<Level> levels;
  if (!options.topology.empty()) levels = resolve_levels(options.topology, labels_of(nodes));
  std::erase_if(levels, [&](const Level& level) { return !options.allows(level.type); });
  for (const Level& level : levels) warn_of_unlabelled(nodes, level, warnings);
  return ClusterBuilder(options, std::move(levels)).build(nodes);
}

Graph with_nodes(Graph graph, std::span<const Node> nodes, const LoadOptions& options) {
  std::set<std::string_view> names;
  for (const Node& node : nodes) names.insert(node.name);
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) != kNode || !names.contains(graph.name(v))) continue;
    throw Error(fmt::format("the cluster has a node {} already", quote_briefly(graph.name(v))));
  }
  return ClusterBuilder(options, std::move(graph)).build(nodes);
}

}  // namespace rq::kube
