#include "formats/kube/nodes.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "formats/kube/object.hpp"
#include "formats/kube/taints.hpp"

namespace rq::kube {

Node read_node(const Field& object) {
  Node node{Object{"", "Node", object}.name(), object["metadata"]["labels"].strings(), {}};
  if (node.name.find('/') != std::string::npos) {
    object["metadata"]["name"]->fail("a node's name cannot contain '/'");
  }
  std::vector<Taint> taints = read_taints(object["spec"]["taints"]);
  if (object["spec"]["unschedulable"].is_true()) {
    taints.push_back({"node.kubernetes.io/unschedulable", "", "NoSchedule"});
  }
  for (const Taint& taint : taints) node.properties.emplace(property_of(taint), taint.value);

  const Field status = object["status"];
  const ResourceList allocatable =
      ResourceList::read(status["allocatable"].otherwise(status["capacity"]));
  for (const auto& [resource, quantity] : allocatable.items()) {
    if (quantity > Quantity() && (resource == kPodsType || is_requestable(resource))) {
      node.pools.push_back(to_units(resource, quantity));
    }
  }
  return node;
}

Graph read_cluster(const Input& input, const LoadOptions& options, Warnings& warnings) {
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
    if (!object.root["status"]["allocatable"] && !object.root["status"]["capacity"]) {
      object.root.warn(warnings, fmt::format("the node {} has no status.allocatable, so nothing "
                                             "fits on it",
                                             quote_briefly(node.name)));
    }
  }
  if (nodes.empty()) {
    throw Error(input.name, 0,
                "it holds no Node; expected the output of `kubectl get nodes -o json`");
  }
  if (!others.empty()) {
    others.front()->root.warn(
        warnings, fmt::format("only Nodes are loaded, and not this {} or {} other objects; see "
                              "--pods and --objects",
                              quote_briefly(others.front()->kind), others.size() - 1));
  }
  try {
    return make_cluster(nodes, options, warnings);
  } catch (const Error& error) {
    throw Error(input.name, 0, error.what());
  }
}

}  // namespace rq::kube
