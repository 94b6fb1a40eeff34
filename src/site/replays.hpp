// What a replay and a plan start from.
#pragma once

#include "site/scenarios.hpp"

namespace rq {

namespace slurm {
struct Cluster;
}

struct ReplaySetUp {
  QueueConfig config;
  ReplayBasis basis;
  Trace trace;
  /// Null if none were given.
  std::shared_ptr<const Outages> outages;
  /// Null unless its own scheduler takes the place of the queues.
  const slurm::Cluster* slurm = nullptr;
};

}  // namespace rq
