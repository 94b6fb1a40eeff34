#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/engine.hpp"
#include "kube/pods.hpp"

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

/// Books each pod as a job without an end, even where that overdraws its node, and tells `booked`.
/// `file` is for messages. Throws if the machine is no cluster.
void book_pods(Engine& engine, std::span<const BoundPod> pods, const std::string& file,
               const std::function<void(JobId, const BoundPod&)>& booked, Warnings& warnings);

/// Both are 0 unless a manifest was placed on a cluster.
struct PodCount {
  Amount wanted = 0;
  Amount placed = 0;
};

/// Warns if the placement has the request's quorum, but not all of its pods.
PodCount count_pods(const Engine& engine, const Request& request, const Placement& placement,
                    Warnings& warnings);

}  // namespace rq::kube
