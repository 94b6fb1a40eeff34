// Reads Nodes, and makes a machine of them.
#pragma once

#include "graph/load_options.hpp"
#include "kube/levels.hpp"
#include "kube/resources.hpp"

namespace rq::kube {

/// A node that was added like another has that one's name as this property, and its CSINode and
/// its devices.
inline constexpr std::string_view kLikeProperty = "like:";

/// A node that an autoscaler may add or remove has this property. While it is down, it is not
/// there.
inline constexpr std::string_view kScaledProperty = "scaled:";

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
/// Copies that are named "STEM-1" and so on, passing over the names that the graph has.
std::vector<Node> numbered_copies(Node node, const std::string& stem, Amount count,
                                  const Graph& graph);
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

/// It is cordoned, not ready or the like, which a copy of it is not.
bool is_unwell(const Graph& graph, VertexId node);

}  // namespace rq::kube
