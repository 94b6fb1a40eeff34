#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/input.hpp"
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

}  // namespace rq::kube
