// What a pod's containers ask for, and how kube-scheduler adds that up.
#pragma once

#include "kube/resources.hpp"

namespace rq::kube {

struct Container {
  enum class Role { kApp, kInit, kSidecar };

  /// With limits standing in for those that are absent.
  ResourceList requests;
  ResourceList limits;
  Role role = Role::kApp;
};

/// From a container's `resources`. Throws for what the API server would refuse.
Container read_container(const Field& resources, Container::Role role = Container::Role::kApp);
/// The init containers in order, and then the others. `status` may be absent; it matters while a
/// pod is being resized.
std::vector<Container> read_containers(const Field& spec, const Field& status);

/// The most that they need at one time, of their requests or of their limits.
ResourceList total_of(std::span<const Container> containers, ResourceList Container::*list);

/// What kube-scheduler counts for a pod with this spec, 1 of `pods` included. The overhead of its
/// RuntimeClass counts unless the spec has one.
ResourceList effective_request(const Field& spec, std::span<const Container> containers,
                               bool is_running, const ResourceList& class_overhead = {});

}  // namespace rq::kube
