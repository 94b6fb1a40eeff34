// A pool of workers whose tasks share cpus (processor sharing), as a source of events.
#pragma once

#include "sim/event_loop.hpp"

namespace rq {

struct Worker {
  double cpus;
  /// kUnbounded if it is not known.
  Amount memory_mib;
};

struct PoolTask {
  double submit;
  double cpu_demand;
  double cpu_seconds;
  Amount memory_mib = 0;
  std::int32_t priority = 0;
};

/// What a pool did. Tasks and workers are indexes into those that it was given.
struct PoolHistory {
  struct Stay {
    /// -1 where that did not happen.
    double start = -1;
    double end = -1;
    std::uint32_t worker = 0;
    /// Its place among the worker's tasks, below the concurrency.
    std::uint32_t slot = 0;
  };
  /// A time through which a task ran at one speed.
  struct Pace {
    double start;
    double end;
    double cpus;
    std::uint32_t task;
  };
  /// A time through which a worker's tasks needed more memory than it has.
  struct Overrun {
    double start;
    double end;
    Amount peak_mib;
    std::uint32_t worker;
    /// The one whose start began it.
    std::uint32_t task;
  };

  std::vector<Stay> tasks;
  std::vector<Pace> paces;
  std::vector<Overrun> overruns;
};

/// Runs tasks, which are in order of submission and within the pool's bounds on memory. They start
/// by priority and then in order, each as soon as a worker has room. Each runs at the least of its
/// demand, the limit and its max-min fair share of its worker's cap.
class Pool : public EventSource {
 public:
  virtual const PoolHistory& history() const = 0;
  virtual std::size_t ended() const = 0;
};

/// The spec, the workers and the tasks must outlive it.
std::unique_ptr<Pool> make_pool(const PoolSpec& spec, std::span<const Worker> workers,
                                std::span<const PoolTask> tasks, std::uint64_t seed);

}  // namespace rq
