// A job's shape in one partition, with sbatch's and the partition's defaults applied.
#pragma once

#include "slurm/reason.hpp"
#include "slurm/select/constraint.hpp"

namespace rq::slurm {

inline constexpr const char* kNoSuchNodes = "Requested node configuration is not available";

/// Fills in what sbatch works out before it submits. Throws Rejection.
JobShape completed(JobShape shape);

struct Demand {
  /// Its counts are those that the selection goes by, so that few are 0.
  JobShape shape;
  /// As the job gave them, for the partition's limits and for its priority.
  Amount asked_min_nodes = 1;
  Amount asked_max_nodes = 0;
  Amount asked_cpus = 1;
  /// From `min_nodes` to `max_nodes`: as many as it takes if it can.
  Amount wanted_nodes = 1;
  Amount cpus = 1;
  Constraint constraint = {};
  /// All that it may use; and those that it must, which is an empty set if it names none.
  NodeSet eligible = {};
  NodeSet required = {};
  bool takes_least_loaded = false;
  bool exceeds_max_memory = false;

  /// What it counts as before it has nodes.
  Tres tres = {};
};

/// The least gpus that each of its nodes must give.
Amount gpus_per_node(const JobShape& shape);

/// Throws Rejection if it names what the cluster does not have.
Demand demand_in(const Partition& partition, const JobShape& asked, const Config& config);

}  // namespace rq::slurm
