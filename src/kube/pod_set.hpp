// What a pod's spec asks for, as admission completes it and kube-scheduler counts it.
#pragma once

#include "kube/catalog.hpp"

namespace rq::kube {

/// The `resources` of one container, with limits standing in for absent requests. Throws for what
/// the API server would refuse.
ResourceList container_request(const Field& resources);

/// What kube-scheduler counts for a pod with this spec, 1 of `pods` included. `status` may be
/// absent; it matters while a pod is being resized. `added` are the requests of containers that an
/// operator adds. The overhead of its RuntimeClass counts unless the spec has one.
ResourceList effective_request(const Field& spec, const Field& status,
                               const ResourceList& added = {},
                               const ResourceList& class_overhead = {});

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

/// From a Pod or a pod template, as admission would complete it.
PodSet read_pod_set(const Field& pod, const Classes& classes, Warnings& warnings,
                    const ResourceList& added = {});

}  // namespace rq::kube
