#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "kube/pods.hpp"
#include "site/instance.hpp"

namespace rq::kube {

/// Finds a cluster's nodes and their pools by name. Good until the graph grows or shrinks.
class NodeIndex {
 public:
  explicit NodeIndex(const Graph& graph);

  /// What a pod on that node holds, for Engine::book. It is empty if the node is unknown, and
  /// leaves out the resources that the node lacks.
  std::vector<Claim> claims_of(const std::string& node, std::span<const Units> request) const;

 private:
  const Graph& graph_;
  std::unordered_map<std::string, std::vector<VertexId>> pools_by_node_;
};

/// Books each pod as a job without an end, even where that overdraws its node. `file` is for
/// messages. Throws if the machine is no cluster.
void book_pods(Instance& instance, std::span<const BoundPod> pods, const std::string& file,
               Warnings& warnings);

/// How many pods a request would have, given room: 0 for a jobspec.
Amount pods_wanted(const Request& request);
/// How many the placement has. The machine must be a cluster.
Amount pods_placed(const Engine& engine, const Placement& placement);

}  // namespace rq::kube
