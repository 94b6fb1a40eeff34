// The pods that a cluster has: reads them, books them and counts them.
#pragma once

#include <mutex>
#include <unordered_map>

#include "engine/engine.hpp"
#include "kube/json_list.hpp"
#include "kube/pod.hpp"

namespace rq::kube {

/// A pod that takes a whole pool closes it just as one that takes far more does, so we count no
/// more than this, or the pool, and the ledger's sums cannot overflow.
inline constexpr Amount kMostOverdrawn = Amount{1} << 42;

/// A pod that exists, and has not ended.
struct FoundPod : PodTag {
  /// "" if it has none.
  std::string node;
  /// It is not there yet, but evicted others to make room.
  bool is_nominated = false;
};

/// Reads Pod objects, from any thread. Those that differ only in name and node get the same Pod.
class PodReader {
 public:
  /// Nothing for a pod that has ended. `again` is for one that was only skimmed.
  std::optional<FoundPod> read(const Field& object, const SecondLook& again = {});
  /// Nothing unless the text is a faultless JSON list of pods alone.
  std::optional<std::vector<FoundPod>> skim(const TextSource& source);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, PodPtr> known_;
};

/// The same without sharing.
Pod read_found_pod(const Field& object);

/// Reads what `kubectl get pods -A` prints as JSON or YAML, or the API server's PodList.
std::vector<FoundPod> read_pods(const Input& input, Warnings& warnings);
/// The same from a file or a pipe. A plain file of JSON is never held in memory as a whole.
std::vector<FoundPod> read_pods(const std::string& path, std::size_t max_bytes, Warnings& warnings);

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

/// Books each pod that has a node as a job without an end, even where that overdraws the node.
/// `taken` hears of each that is not left out, with its id or, if it has no node, 0. `file` is for
/// messages. Throws if the machine is no cluster.
void book_pods(Engine& engine, std::vector<FoundPod> found, const std::string& file,
               const std::function<void(JobId, std::shared_ptr<const FoundPod>)>& taken,
               Warnings& warnings);

/// Both are 0 unless a manifest was placed on a cluster.
struct PodCount {
  Amount wanted = 0;
  Amount placed = 0;
};

/// Warns if the placement has the request's quorum, but not all of its pods.
PodCount count_pods(const Engine& engine, const Request& request, const Placement& placement,
                    Warnings& warnings);

}  // namespace rq::kube
