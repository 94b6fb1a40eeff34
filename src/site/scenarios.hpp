// Makes a scenario of a queue file and whichever machine there is for it.
#pragma once

#include "engine/engine.hpp"
#include "kube/pod.hpp"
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
  /// For node groups and timelines: whose pods run on `graph`, and the cluster's other objects.
  const Engine* engine = nullptr;
  kube::CatalogPtr catalog = {};
};

/// A scenario's machine before its groups have their nodes. Empty if it is only a count of cores.
std::optional<Snapshot> base_machine(const MachineSpec& machine, const ReplayBasis& basis,
                                     const Trace& trace, Warnings& warnings);
/// That count. Throws if nothing gives one.
Amount cores_for(const MachineSpec& machine, const ReplayBasis& basis, const Trace& trace);

/// The machine is the queue file's, or else the basis's, or else that of the trace's header. Throws
/// if there is none.
Scenario make_scenario(std::string name, QueueConfig config, const ReplayBasis& basis,
                       const Trace& trace);

}  // namespace rq
