// A trace under the scheduler alone. `run_scenario` routes the jobs, and serves the pools.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

#include "sched/queue_config.hpp"
#include "sim/given_order.hpp"
#include "sim/wait_causes.hpp"

namespace rq {

class Engine;
class EventSource;
struct Closure;
struct Fleet;
struct FleetHistory;
struct Trace;

inline constexpr std::uint32_t kNoQueue = ~std::uint32_t{0};

/// What became of one job of a trace. Times are on the trace's clock.
struct JobOutcome {
  enum class State : std::uint8_t {
    kCompleted,
    /// Stopped at its estimate.
    kKilled,
    /// Evicted with no retry left.
    kFailed,
    /// Refused on submission.
    kRejected,
    /// The replay was interrupted, or nothing would ever make room for it.
    kUnfinished,
  };

  State state = State::kUnfinished;
  std::uint32_t preemptions = 0;
  /// Of its last run; -1 where that did not happen.
  Time start = -1;
  Time end = -1;
  /// What it held, indexed as ReplayResult::capacity. Empty if it never ran.
  std::vector<Amount> units = {};
  /// The leaves that it held all or part of. They are numbered from 0: cores first, then type by
  /// type, each in graph order.
  Idset leaves = {};
  /// Why it was rejected, as an index into ReplayResult::refusals.
  std::uint32_t refusal = 0;
};

/// A run that preemption cut short, and after which the job went back in the queue.
struct LostRun {
  /// Its index in the trace.
  std::size_t job;
  Time start;
  Time end;
  std::vector<Amount> units;
  Idset leaves;
};

/// How much the machine has of one leaf type.
struct Capacity {
  std::string type;
  std::string unit;
  Amount units;
  std::int64_t leaves = 0;
};

struct ReplayResult {
  /// One for each job of the trace, in its order.
  std::vector<JobOutcome> jobs;
  std::vector<LostRun> lost_runs;
  std::vector<std::string> refusals;
  WaitCauses causes;
  /// Cores first. By count there is nothing else.
  std::vector<Capacity> capacity;
  bool was_interrupted = false;
  /// The machine does not describe some of what jobs ask for.
  bool ignores_demands = false;
  Warnings warnings;
  /// Null unless the workload has a fleet.
  std::shared_ptr<const FleetHistory> fleet;
};

struct ReplayOptions {
  /// Called now and then with how many jobs have ended, and how many there are. May be empty.
  std::function<void(std::size_t ended, std::size_t total)> progress = {};
  /// The replay stops soon after this becomes true, and returns what it has.
  const std::atomic<bool>* interrupted = nullptr;
  /// Whether to fill in `leaves`.
  bool numbers_leaves = true;
  /// Whether to split the waits by cause.
  bool finds_causes = false;
  /// Others that run on the same clock, which is the trace's.
  std::vector<EventSource*> sources = {};
  /// In place of the queues' own orders.
  GivenRanks order = {};
  /// Hears of each of the scheduler's jobs that ends or is refused. May be empty.
  std::function<void(std::size_t job, const JobOutcome& outcome)> on_end = {};

  bool is_interrupted() const { return interrupted != nullptr && interrupted->load(); }
};

/// Runs these sources and then the options' to their end. Returns false if it was interrupted.
/// Progress is reported as `ended` of `total`.
bool run_to_end(std::vector<EventSource*> sources, const ReplayOptions& options,
                const std::size_t& ended, std::size_t total);

/// What a scheduler is to go through.
struct Workload {
  const Trace& trace;
  /// For each job, its index in the config's queues, or kNoQueue if it is not the scheduler's.
  std::span<const std::uint32_t> routes;
  const std::vector<Closure>& closures;
  /// On a graph: its node groups, or null; and what breaks their autoscaler's ties.
  const Fleet* fleet = nullptr;
  std::uint64_t seed = 1;
};

/// Runs a trace on interchangeable cores: holds and reservations are counts. Throws if the config
/// needs more than that, as node selection does. Replays share nothing, and may run on threads.
ReplayResult replay(const Workload& workload, const QueueConfig& config, Amount cores,
                    const ReplayOptions& options = {});

/// Runs a trace through the matcher: holds and reservations are particular resources. The engine
/// should be new and is used up, since its clock moves.
ReplayResult replay(const Workload& workload, const QueueConfig& config, Engine& engine,
                    const ReplayOptions& options = {});

}  // namespace rq
