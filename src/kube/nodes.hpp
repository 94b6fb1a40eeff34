#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/load_options.hpp"
#include "io/input.hpp"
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

}  // namespace rq::kube
