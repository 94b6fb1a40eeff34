// A cluster's nodes, pods and other objects, gathered from files that may each hold any of them.
#pragma once

#include <unordered_set>

#include "kube/catalog.hpp"
#include "kube/nodes.hpp"
#include "kube/pods.hpp"

namespace rq::kube {

class Dump {
 public:
  /// Reads what `kubectl get` prints as JSON or YAML, or lists from the API server. An object
  /// without a kind is a Node. Throws if `needs_nodes` and the file has none.
  void add(const Input& input, Warnings& warnings, bool needs_nodes = false);
  void add(const Document& document, Warnings& warnings, bool needs_nodes = false);
  /// Reads each of `files_in` the folder.
  void add_folder(const std::string& path, std::size_t max_bytes, Warnings& warnings);
  /// `name` is for messages. Throws if there are no nodes.
  Graph make_graph(const std::string& name, const LoadOptions& options, Warnings& warnings) const;

  std::vector<Node> nodes;
  std::vector<FoundPod> pods;
  Catalog catalog;

 private:
  bool skim_nodes(const Input& input);
  void add_node(const Field& object, Warnings& warnings);

  std::unordered_set<std::string> node_names_;
  PodReader pod_reader_;
};

/// The files of YAML and JSON at any depth of a folder, by path, but for those that are hidden.
std::vector<std::string> files_in(const std::string& folder);

}  // namespace rq::kube
