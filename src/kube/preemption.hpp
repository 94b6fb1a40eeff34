// The pods that kube-scheduler would evict for a manifest of higher priority.
#pragma once

#include "engine/engine.hpp"

namespace rq::kube {

struct Victim {
  JobId job;
  std::string node;
  /// The disruption budget that its eviction breaks, or "".
  std::string budget;
};

/// For a request that does not fit now: those that must go so that its quorum does, chosen pod by
/// pod. None if evictions would not help. Warns where that cannot be told.
std::vector<Victim> victims_of(Engine& engine, const Request& request, Warnings& warnings);

}  // namespace rq::kube
