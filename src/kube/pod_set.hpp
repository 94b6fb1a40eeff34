#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/catalog.hpp"
#include "kube/pod_request.hpp"

namespace rq::kube {

/// Pods that are all alike: those of one template.
struct PodSet {
  /// Where it was written.
  Field place;
  ResourceList request = {};
  NodeRules rules = {};
  /// Its quorum, which may be 0, and what it grows to in steps of `step` if there is room.
  Amount least = 1;
  Amount most = 1;
  Amount step = 1;
  /// The most that it may be resized to, if its kind of workload has a word on that.
  std::optional<Amount> ceiling = {};
  /// Absent if it names no priority.
  std::optional<Standing> standing = {};
  /// Of its Ray group or Volcano task, or else of its object.
  std::string name = {};
};

/// From a Pod or a pod template, as admission would complete it. `added` are the requests of
/// containers that an operator adds.
PodSet read_pod_set(const Field& pod, const Classes& classes, Warnings& warnings,
                    const ResourceList& added = {});

}  // namespace rq::kube
