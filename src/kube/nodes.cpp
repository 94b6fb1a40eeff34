#include "kube/nodes.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <unordered_set>

#include "kube/filter/taints.hpp"

namespace rq::kube {
namespace {

/// Whether a property says what state a node is in, and not what kind of node it is.
bool tells_state(std::string_view property) {
  return property.starts_with("taint:node.kubernetes.io/") || property == kBareCordonProperty ||
         property.starts_with("taint:ToBeDeletedByClusterAutoscaler:");
}

}  // namespace

Field allocatable_of(const Field& node) {
  return node["status"]["allocatable"].otherwise(node["status"]["capacity"]);
}

Node read_node(const Field& object) {
  Node node{Object{"", "Node", object}.name(), object["metadata"]["labels"].strings(), {}};
  if (node.name.find('/') != std::string::npos) {
    object["metadata"]["name"]->fail("a node's name cannot contain '/'");
  }
  std::vector<Taint> taints = read_taints(object["spec"]["taints"]);
  if (object["spec"]["unschedulable"].is_true()) {
    if (std::ranges::count(taints, kCordonTaint, &Taint::key) == 0) {
      node.properties.emplace(kBareCordonProperty, "");
    }
    taints.push_back({std::string(kCordonTaint), "", "NoSchedule"});
  }
  for (const Taint& taint : taints) node.properties.emplace(property_of(taint), taint.value);

  const ResourceList allocatable = ResourceList::read(allocatable_of(object));
  for (const auto& [resource, quantity] : allocatable.items()) {
    if (quantity > Quantity() && (resource == kPodsType || is_requestable(resource))) {
      node.pools.push_back(to_units(resource, quantity));
    }
  }
  return node;
}

bool is_unwell(const Graph& graph, VertexId node) {
  return std::ranges::any_of(graph.properties(node),
                             [](const auto& property) { return tells_state(property.first); });
}

std::vector<Node> numbered_copies(Node node, const std::string& stem, Amount count,
                                  const Graph& graph) {
  std::unordered_set<std::string> names;
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) == kNode) names.insert(graph.name(v));
  }
  std::vector<Node> nodes;
  for (Amount number = 1; std::ssize(nodes) < count; ++number) {
    node.name = fmt::format("{}-{}", stem, number);
    node.properties[std::string(kHostnameLabel)] = node.name;
    if (!names.contains(node.name)) nodes.push_back(node);
  }
  return nodes;
}

std::vector<Node> nodes_like(const Graph& graph, VertexId model, Amount count) {
  Node like{"", graph.properties(model), {}};
  like.properties.try_emplace(std::string(kLikeProperty), graph.name(model));
  std::erase_if(like.properties, [](const auto& property) { return tells_state(property.first); });
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.parent(kContainment, v) != model) continue;
    const std::string_view unit = graph.kind(v).unit;
    like.pools.push_back({graph.type_name(graph.type(v)), graph.kind(v).size,
                          unit == kMilliCpuUnit ? kMilliCpuUnit
                          : unit == "B"         ? "B"
                                                : ""});
  }
  const std::string stem = like.properties.at(std::string(kLikeProperty)) + "-new";
  return numbered_copies(std::move(like), stem, count, graph);
}

}  // namespace rq::kube
