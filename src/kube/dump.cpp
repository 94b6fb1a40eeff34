#include "kube/dump.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/spelling.hpp"
#include "kube/volcano/hyper_nodes.hpp"

namespace rq::kube {
namespace {

// All that read_node looks at. Most of a node is its list of images.
constexpr Wanted kNodeMetadata[] = {{"name"}, {"labels"}};
constexpr Wanted kNodeStatus[] = {{"allocatable"}, {"capacity"}};
constexpr Wanted kNodeParts[] = {
    {"kind"}, {"metadata", kNodeMetadata}, {"spec"}, {"status", kNodeStatus}};

}  // namespace

/// False if there is anything to say about the file, for which its lines are needed.
bool Dump::skim_nodes(const Input& input) {
  const auto read = [](const Field& item, const SecondLook&) -> std::optional<Node> {
    if (!allocatable_of(item)) throw Error("no resources");
    return read_node(item);
  };
  auto skimmed = skim_objects<Node>(source_of_text(input.text), "Node", kNodeParts, read);
  if (!skimmed || skimmed->empty()) return false;
  std::unordered_set<std::string> names;
  for (const Node& node : *skimmed) {
    if (node_names_.contains(node.name) || !names.insert(node.name).second) return false;
  }
  node_names_.merge(names);
  std::ranges::move(*skimmed, std::back_inserter(nodes));
  return true;
}

void Dump::add_node(const Field& object, Warnings& warnings) {
  const Node& node = nodes.emplace_back(read_node(object));
  if (!node_names_.insert(node.name).second) {
    object->fail(fmt::format("a second node is named {}", quote_briefly(node.name)));
  }
  if (allocatable_of(object)) return;
  object.warn(warnings, fmt::format("the node {} has no status.allocatable, so nothing fits on it",
                                    quote_briefly(node.name)));
}

void Dump::add(const Input& input, Warnings& warnings, bool needs_nodes) {
  if (skim_nodes(input)) return;
  if (auto skimmed = needs_nodes ? std::nullopt : pod_reader_.skim(source_of_text(input.text))) {
    std::ranges::move(*skimmed, std::back_inserter(pods));
    return;
  }
  add(Document::parse(input), warnings, needs_nodes);
}

void Dump::add(const Document& document, Warnings& warnings, bool needs_nodes) {
  if (!needs_nodes && !has_objects(document)) {
    return warnings.push_back(
        Error::located(document.name(), 0, "skipped, since it holds no Kubernetes object"));
  }
  const std::vector<Object> objects = objects_in(document, "Node");
  if (needs_nodes && std::ranges::none_of(objects, [](auto& one) { return one.is("", "Node"); })) {
    throw none_of_kind(document, objects, "Node", "the output of `kubectl get nodes -o json`");
  }
  for (const Object& object : objects) {
    if (object.is("", "Node")) {
      add_node(object.root, warnings);
    } else if (!object.is("", "Pod")) {
      catalog.add_listed(object, document.name());
    } else if (std::optional<FoundPod> pod = pod_reader_.read(object.root)) {
      pods.push_back(std::move(*pod));
    }
  }
}

void Dump::add_folder(const std::string& path, std::size_t max_bytes, Warnings& warnings) {
  for (const std::string& file : files_in(path)) {
    if (auto skimmed = pod_reader_.skim(source_of_file(file, max_bytes))) {
      std::ranges::move(*skimmed, std::back_inserter(pods));
    } else {
      add(read_input(file, max_bytes), warnings);
    }
  }
}

Graph Dump::make_graph(const std::string& name, const LoadOptions& options,
                       Warnings& warnings) const {
  if (nodes.empty()) {
    throw Error(name, 0, "it holds no Node; expected the output of `kubectl get nodes -o json`");
  }
  std::vector<Node> labelled;
  LoadOptions with_tiers = options;
  if (const auto& hyper_nodes = catalog.volcano.hyper_nodes; !hyper_nodes.empty()) {
    if (options.topology.empty()) {
      with_tiers.topology = volcano::label_with_tiers(hyper_nodes, labelled = nodes);
    }
    if (!options.topology.empty() || with_tiers.topology.empty()) {
      warnings.push_back(hyper_nodes.begin()->second.origin.located(
          options.topology.empty() ? "no HyperNode has any of the nodes"
                                   : "HyperNodes are ignored, since --topology gives the levels"));
    }
  }
  try {
    return make_cluster(labelled.empty() ? nodes : labelled, with_tiers, warnings);
  } catch (const Error& error) {
    throw Error(name, 0, error.what());
  }
}

Graph read_cluster(const Input& input, const LoadOptions& options, Warnings& warnings) {
  Dump dump;
  dump.add(input, warnings, true);
  return dump.make_graph(input.name, options, warnings);
}

std::vector<std::string> files_in(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  try {
    for (fs::recursive_directory_iterator at(folder), end; at != end; ++at) {
      const fs::path name = at->path().filename();
      const std::string type =
          lower_case((name.extension() == ".gz" ? name.stem() : name).extension().string());
      if (name.string().starts_with('.')) {
        at.disable_recursion_pending();
      } else if (!at->is_directory() && (type == ".yaml" || type == ".yml" || type == ".json")) {
        files.push_back(at->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw UnreadableFile(folder, 0, "cannot read all of the folder: " + error.code().message());
  }
  if (files.empty()) throw Error(folder, 0, "the folder has no .yaml, .yml or .json file");
  std::ranges::sort(files);
  return files;
}

}  // namespace rq::kube
