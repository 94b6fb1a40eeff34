#pragma once

#include "kube/resources.hpp"

namespace rq::kube {

/// The `resources` of one container, with limits standing in for absent requests. Throws for what
/// the API server would refuse.
ResourceList container_request(const Field& resources);

/// What a pod gets, beyond its spec, on its way to the scheduler.
struct PodAdditions {
  /// The requests of containers that an operator adds.
  ResourceList containers = {};
  /// Its RuntimeClass's, which counts unless the spec has an overhead.
  ResourceList overhead = {};
};

/// What kube-scheduler counts for a pod with this spec, 1 of `pods` included. `status` may be
/// absent; it matters while a pod is being resized.
ResourceList effective_request(const Field& spec, const Field& status,
                               const PodAdditions& additions = {});

}  // namespace rq::kube
