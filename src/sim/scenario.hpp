// A cluster's set-up, and what comes of running a trace on it.
#pragma once

#include "engine/settings.hpp"
#include "sim/outages.hpp"
#include "sim/replay.hpp"
#include "sim/trace.hpp"

namespace rq {

/// What holds and reservations are of: a count of cores, or particular resources.
enum class Reserve { kCount, kResources };

/// An outside system's own scheduler, which takes the place of the queues.
struct SystemScheduler {
  /// Follows the machine in a description.
  std::string description;
  std::function<ReplayResult(const Workload& workload, const ReplayOptions& options)> replay;
};

/// A way to set a cluster up: queues, and the machine that they share.
struct Scenario {
  std::string name;
  QueueConfig config;
  /// Null if the machine is only `cores`.
  std::shared_ptr<const Graph> graph = {};
  Amount cores = 0;
  Settings settings;
  Reserve reserve = Reserve::kCount;
  /// From loading its own machine.
  Warnings warnings = {};
  /// The nodes that a trace's jobs may use. The others are down in the graph.
  FilterPtr filter = {};
  /// Null if none were given.
  std::shared_ptr<const Outages> outages = {};
  /// In a comparison: what the trace's arrivals are scaled by, or that its record is to be shown.
  double load = 1;
  bool is_recorded = false;
  /// Null without node groups or a timeline, and by count.
  std::shared_ptr<const Fleet> fleet = {};
  std::optional<SystemScheduler> system = {};

  /// Whether the seed matters.
  bool is_random() const;
  /// The machine and how it is scheduled, in a few words.
  std::string description() const;
};

/// What came of a trace under a scenario, whether the scheduler or a pool served each job.
struct ScenarioRun {
  struct Job {
    JobOutcome::State state = JobOutcome::State::kUnfinished;
    /// Whether the figures cover it.
    bool is_counted = true;
    /// Its index in `queues`.
    std::uint32_t queue = 0;
    std::uint32_t preemptions = 0;
    /// In a pool, its node's index in `workers`; otherwise -1.
    std::int32_t worker = -1;
    /// Of its last run; -1 where that did not happen.
    double start = -1;
    double end = -1;
    /// How long it takes when nothing holds it back.
    double alone = 0;
    /// The leaves that it held or, in a pool, its slot, which are numbered after the leaves.
    Idset lanes = {};

    /// The time from then to its end, as a multiple of `alone`.
    double slowdown_since(double then) const { return std::max(1.0, (end - then) / alone); }
    bool ran_to_its_end() const {
      return state == JobOutcome::State::kCompleted || state == JobOutcome::State::kKilled;
    }
  };
  /// A job's use of the type `capacity[type]` for a time.
  struct Use {
    double start;
    double end;
    double units;
    std::uint32_t job;
    std::uint32_t type;
  };
  struct Overrun {
    double start;
    double end;
    Amount peak_mib;
    Amount node_mib;
    std::uint32_t worker;
    /// The one whose start began it.
    std::uint32_t job;
  };
  /// Lanes of one kind that are numbered in a row: the leaves of a type, or the slots of a pool.
  struct Band {
    std::string name;
    std::int64_t first;
    std::int64_t count;
  };
  struct Refusal {
    std::string reason;
    std::size_t jobs;
    std::size_t first_job;

    std::string text(const Trace& trace) const;
  };

  /// The scenario's queues or, if it has just one, those that the trace names.
  std::vector<std::string> queues = {};
  bool is_one_queue = false;
  /// One for each job of the trace, in its order.
  std::vector<Job> jobs = {};
  WaitCauses causes = {};
  std::vector<Capacity> capacity = {};
  std::vector<Use> uses = {};
  std::vector<LostRun> lost_runs = {};
  /// The names of the pools' nodes.
  std::vector<std::string> workers = {};
  /// By start.
  std::vector<Overrun> overruns = {};
  std::vector<Refusal> refusals = {};
  std::vector<Band> bands = {};
  /// It is what the trace says happened, and no replay.
  bool is_recorded = false;
  bool was_interrupted = false;
  /// The machine does not describe some of what jobs ask for.
  bool ignores_demands = false;
  /// Differences between jobs that this scenario does not make.
  std::vector<Remark> ignored = {};
  Warnings warnings = {};
  /// Null unless the scenario has a fleet. The capacity is then the most that it had.
  std::shared_ptr<const FleetHistory> fleet = {};

  void refuse(std::size_t job, const std::string& reason);
  /// Returns its first lane.
  std::int64_t add_band(std::string name, std::int64_t lanes);
};

/// Shares nothing that changes, so that runs may go on threads. Throws if the queues do not suit
/// the machine.
ScenarioRun run_scenario(const Trace& trace, const Scenario& scenario, std::uint64_t seed,
                         const ReplayOptions& options = {});

}  // namespace rq
