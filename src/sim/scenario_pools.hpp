// A scenario's worker pools: which nodes each has, and its part of a run.
#pragma once

#include "sim/pool.hpp"
#include "sim/scenario.hpp"
#include "sim/scenario_machine.hpp"

namespace rq {

class ScenarioPools {
 public:
  /// `routes` has each job's queue. All must outlive it. Throws if a pool lacks nodes.
  ScenarioPools(const Trace& trace, const Scenario& scenario, std::span<const std::uint32_t> routes,
                ScenarioRun& run);

  /// Of all pools together.
  const std::vector<VertexId>& nodes() const { return nodes_; }
  Holdings holdings() const;

  /// The pools, for the event loop, with their jobs.
  std::vector<EventSource*> start(std::uint64_t seed);
  std::size_t ended() const;
  /// Adds the pools' nodes and what they did to the run, after any scheduler has put its own there.
  void record(bool has_scheduler, bool numbers_lanes);

 private:
  /// One of the run's types, and how many of its units a cpu or a MiB is.
  struct Measure {
    std::uint32_t type = 0;
    double scale = 0;
  };
  /// One pool's input, and where its tasks, workers and slots are in the run.
  struct Part {
    std::uint32_t queue;
    std::vector<PoolTask> tasks = {};
    std::vector<std::uint32_t> jobs = {};
    std::vector<Worker> workers = {};
    std::unique_ptr<Pool> pool = {};
    std::uint32_t first_worker = 0;
    std::int64_t first_lane = 0;
  };

  void take_nodes(std::size_t queue, std::vector<Holdings>& spare);
  Measure add_capacity_of(const std::string& type, const std::string& unit, double amount);
  void add_capacity(bool has_scheduler);
  void add_tasks(std::uint32_t queue, Part& part);
  void record_stays(const Part& part, const PoolHistory& history, Amount concurrency,
                    bool numbers_lanes);
  void record_paces_and_overruns(const Part& part, const PoolHistory& history);

  const Trace& trace_;
  const Scenario& scenario_;
  const std::vector<QueueSpec>& queues_;
  std::span<const std::uint32_t> routes_;
  ScenarioRun& run_;
  std::vector<std::vector<Holdings>> nodes_by_queue_;
  std::vector<VertexId> nodes_;
  std::vector<Part> parts_;
  Measure cpu_;
  Measure memory_;
};

}  // namespace rq
