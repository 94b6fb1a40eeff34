#pragma once

#include "sim/scenario.hpp"
#include "site/node_groups.hpp"
#include "slurm/cluster.hpp"

namespace rq {

/// The cluster under its own scheduler, with each group at its size. `machine` is its graph. Throws
/// for a group whose nodes would be in no partition.
Scenario slurm_scenario_with(const slurm::Cluster& cluster, const Graph& machine,
                             std::span<const NodeGroupSpec> groups, const LoadOptions& options);

}  // namespace rq
