// Reads Nodes, and makes a machine of them with levels, such as zones, that their labels define.
#pragma once

#include "graph/load_options.hpp"
#include "kube/resources.hpp"

namespace rq::kube {

/// All of a Node that bears on placement: if two versions are equal, so are their graphs.
struct Node {
  std::string name;
  /// Its labels and taints. Being unschedulable is a taint.
  Properties properties;
  /// What it can allocate.
  std::vector<Units> pools;

  bool operator==(const Node&) const = default;
};

Node read_node(const Field& object);

/// The keys of their properties, each once.
std::vector<std::string_view> labels_of(std::span<const Node> nodes);

/// A cluster, the levels of `options.topology`, the nodes, and a divisible pool for each of their
/// resources. The names must differ.
Graph make_cluster(std::span<const Node> nodes, const LoadOptions& options, Warnings& warnings);

/// Reads what `kubectl get nodes` prints as JSON or YAML, or the API server's NodeList.
Graph read_cluster(const Input& input, const LoadOptions& options, Warnings& warnings);

/// The nodes with one value of `label` lie below one vertex of `type`.
struct Level {
  std::string type;
  std::string label;
};

/// The index of the level with this type or label.
std::optional<std::size_t> depth_of(std::string_view name, std::span<const Level> levels);

/// From the words of --topology, widest first. Each is TYPE=LABEL, or a label whose last part is
/// the type, or that last part alone. `labels` are all that nodes have. Throws if one is unknown.
std::vector<Level> resolve_levels(std::span<const std::string> words,
                                  std::span<const std::string_view> labels);

/// Those that the graph was made with, and then `node`.
std::vector<Level> levels_of(const Graph& graph);
/// Throws unless one of those has this type or label.
void check_level(const Graph& graph, std::string_view name);

}  // namespace rq::kube
