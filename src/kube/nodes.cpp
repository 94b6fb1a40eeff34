#include "kube/nodes.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "kube/filter/taints.hpp"
#include "kube/json_list.hpp"

namespace rq::kube {
namespace {

// All that read_node looks at. Most of a node is its list of images.
constexpr Wanted kNodeMetadata[] = {{"name"}, {"labels"}};
constexpr Wanted kNodeStatus[] = {{"allocatable"}, {"capacity"}};
constexpr Wanted kNodeParts[] = {
    {"kind"}, {"metadata", kNodeMetadata}, {"spec"}, {"status", kNodeStatus}};

Field allocatable_of(const Field& node) {
  return node["status"]["allocatable"].otherwise(node["status"]["capacity"]);
}

/// Nothing if there is anything to say about the file, for which its lines are needed.
std::optional<std::vector<Node>> skim_nodes(const Input& input) {
  const auto read = [](const Field& item) -> std::optional<Node> {
    if (!allocatable_of(item)) throw Error("no resources");
    return read_node(item);
  };
  auto nodes = skim_objects<Node>(source_of_text(input.text), "Node", kNodeParts, read);
  if (!nodes || nodes->empty()) return std::nullopt;
  std::unordered_set<std::string_view> names;
  for (const Node& node : *nodes) {
    if (!names.insert(node.name).second) return std::nullopt;
  }
  return nodes;
}

std::vector<Node> parse_nodes(const Input& input, Warnings& warnings) {
  const Document document = Document::parse(input);
  const std::vector<Object> objects = objects_in(document, "Node");
  std::vector<Node> nodes;
  std::unordered_set<std::string> names;
  std::vector<const Object*> others;
  for (const Object& object : objects) {
    if (!object.is("", "Node")) {
      others.push_back(&object);
      continue;
    }
    const Node& node = nodes.emplace_back(read_node(object.root));
    if (!names.insert(node.name).second) {
      object.root->fail(fmt::format("a second node is named {}", quote_briefly(node.name)));
    }
    if (!allocatable_of(object.root)) {
      object.root.warn(warnings, fmt::format("the node {} has no status.allocatable, so nothing "
                                             "fits on it",
                                             quote_briefly(node.name)));
    }
  }
  if (nodes.empty()) {
    throw none_of_kind(document, objects, "Node", "the output of `kubectl get nodes -o json`");
  }
  if (!others.empty()) {
    others.front()->root.warn(
        warnings, fmt::format("only Nodes are loaded, and not this {} or {} other objects; see "
                              "--pods and --objects",
                              quote_briefly(others.front()->kind), others.size() - 1));
  }
  return nodes;
}

}  // namespace

Node read_node(const Field& object) {
  Node node{Object{"", "Node", object}.name(), object["metadata"]["labels"].strings(), {}};
  if (node.name.find('/') != std::string::npos) {
    object["metadata"]["name"]->fail("a node's name cannot contain '/'");
  }
  std::vector<Taint> taints = read_taints(object["spec"]["taints"]);
  if (object["spec"]["unschedulable"].is_true()) {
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

Graph read_cluster(const Input& input, const LoadOptions& options, Warnings& warnings) {
  std::optional<std::vector<Node>> nodes = skim_nodes(input);
  if (!nodes) nodes = parse_nodes(input, warnings);
  try {
    return make_cluster(*nodes, options, warnings);
  } catch (const Error& error) {
    throw Error(input.name, 0, error.what());
  }
}

}  // namespace rq::kube
