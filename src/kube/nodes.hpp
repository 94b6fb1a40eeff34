// Reads Nodes, and makes a machine of them with levels, such as zones, that their labels define.
#pragma once

#include "graph/load_options.hpp"
#include "kube/resources.hpp"

namespace rq::kube {

inline constexpr std::string_view kHostnameLabel = "kubernetes.io/hostname";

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
/// Or its capacity, if it has none.
Field allocatable_of(const Field& node);
/// Nodes with the model's labels, taints and resources, and with names that the graph lacks.
std::vector<Node> nodes_like(const Graph& graph, VertexId model, Amount count);

/// The keys of their properties, each once.
std::vector<std::string_view> labels_of(std::span<const Node> nodes);

/// A cluster, the levels of `options.topology`, the nodes, and a divisible pool for each of their
/// resources. The names must differ.
Graph make_cluster(std::span<const Node> nodes, const LoadOptions& options, Warnings& warnings);

/// The graph with these nodes too, each below its levels. Throws if it has one of their names.
Graph with_nodes(Graph graph, std::span<const Node> nodes, const LoadOptions& options);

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

/// The label that a word of --topology stands for, among those that nodes have. Throws if there
/// is no one such.
std::string_view find_label(std::string_view word, std::span<const std::string_view> labels);

/// Those that the graph was made with, and then `node`.
std::vector<Level> levels_of(const Graph& graph);
/// Throws unless one of those has this type or label.
void check_level(const Graph& graph, std::string_view name);

/// It is cordoned, not ready or the like, which a copy of it is not.
bool is_unwell(const Graph& graph, VertexId node);

}  // namespace rq::kube
