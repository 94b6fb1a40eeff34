// Makes a scenario of a queue file and whichever machine there is for it.
#pragma once

#include "sim/scenario.hpp"
#include "site/options.hpp"

namespace rq {

/// What a site gives a scenario: above all a machine, for a queue file that brings none.
struct ReplayBasis {
  /// Null if none was loaded.
  const Graph* graph = nullptr;
  /// As ReplayOrder has them.
  Amount cores = 0;
  std::optional<Reserve> reserve = {};
  /// For the settings, and the limits on a machine that a scenario loads, makes or enlarges.
  SiteOptions options = {};
};

/// The machine is the queue file's, or else the basis's, or else that of the trace's header. Throws
/// if there is none.
Scenario make_scenario(std::string name, QueueConfig config, const ReplayBasis& basis,
                       const Trace& trace);

}  // namespace rq
