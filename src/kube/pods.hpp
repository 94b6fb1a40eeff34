// The pods that take up room on a cluster: reads them, books them and counts them.
#pragma once

#include <unordered_map>

#include "engine/engine.hpp"
#include "kube/resources.hpp"

namespace rq::kube {

/// A pod that takes up room on a node.
struct BoundPod {
  /// "NAMESPACE/NAME"
  std::string name;
  std::string node;
  std::vector<Units> request;
  /// It is not there yet, but evicted others to make room.
  bool is_nominated = false;
  /// It has a required anti-affinity, which binds the pods that come after it.
  bool repels_others = false;
};

/// Nothing for a pod that has ended, or that has no node.
std::optional<BoundPod> read_bound_pod(const Field& object);

/// Reads what `kubectl get pods -A` prints as JSON or YAML, or the API server's PodList.
std::vector<BoundPod> read_bound_pods(const Input& input, Warnings& warnings);
/// The same from a file or a pipe. A plain file of JSON is never held in memory as a whole.
std::vector<BoundPod> read_bound_pods(const std::string& path, std::size_t max_bytes,
                                      Warnings& warnings);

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
