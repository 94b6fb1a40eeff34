// The parts of a queue file that only `replay` and `compare` act on.
#pragma once

#include <limits>
#include <string>

#include "base/numbers.hpp"
#include "io/document.hpp"
#include "sched/node_group_spec.hpp"

namespace rq {

inline constexpr double kNoCpuBound = std::numeric_limits<double>::infinity();

enum class Dispatch { kRandom, kLeastLoaded };

/// Workers that run several tasks at once, which share their cpus.
struct PoolSpec {
  /// 0 for all that the queue may use and no earlier pool has.
  Amount nodes = 0;
  /// Tasks at once on each node.
  Amount concurrency = 1;
  /// A limit is for one task, and a cap for all those on one node.
  double cpu_limit = kNoCpuBound;
  double cpu_cap = kNoCpuBound;
  Amount memory_limit_mib = kUnbounded;
  Amount memory_cap_mib = kUnbounded;
  Dispatch dispatch = Dispatch::kRandom;
};

/// The machine that a scenario brings, or how it enlarges the one that it is given.
struct MachineSpec {
  std::string file = {};
  /// Equal nodes, each with these; without nodes, `cores` are all that there is.
  Amount nodes = 0;
  Amount cores = 0;
  Amount memory_mib = 0;
  Amount gpus = 0;
  /// Copies of the last node.
  Amount added_nodes = 0;
  /// In place of the command line's; "" to keep that.
  std::string match_policy = {};
  std::vector<NodeGroupSpec> groups = {};
  AutoscalerSpec autoscaler = {};
};

/// All throw with file, line and cause.
PoolSpec read_pool_spec(Value value);
/// A file is looked for beside `queue_file`.
MachineSpec read_machine_spec(Value value, const std::string& queue_file);
double read_cpus(Value value);
Amount read_mebibytes(Value value);

}  // namespace rq
