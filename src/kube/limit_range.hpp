// A namespace's defaults and bounds for the resources of containers and pods.
#pragma once

#include "kube/containers.hpp"

namespace rq::kube {

struct LimitRange {
  struct Limits {
    bool is_for_pods;
    ResourceList min;
    ResourceList max;
    ResourceList max_ratio;
    ResourceList default_limits;
    ResourceList default_requests;
  };

  std::vector<Limits> limits;

  static LimitRange read(const Field& spec);
};

/// Gives the containers their defaults, as admission does. Returns what every node is if the pod
/// is then refused, and otherwise "".
std::string apply_limit_ranges(const ByName<LimitRange>& ranges, std::span<Container> containers);

}  // namespace rq::kube
