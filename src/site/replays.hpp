// What a replay and a plan start from.
#pragma once

#include "site/scenarios.hpp"

namespace rq {

struct ReplaySetUp {
  QueueConfig config;
  ReplayBasis basis;
  Trace trace;
  /// Null if none were given.
  std::shared_ptr<const Outages> outages;
};

}  // namespace rq
