// What a trace says really happened, and how far a replay is from that.
#pragma once

#include "sim/scenario.hpp"

namespace rq {

/// The record as a run, in the scenario's queues and with use as a share of its machine. It covers
/// the jobs that have a recorded start.
ScenarioRun recorded_run(const Trace& trace, const Scenario& scenario);

/// Of the jobs that count, have a recorded start and ran to their end in the replay.
struct Agreement {
  struct Pair {
    double replayed;
    double recorded;

    /// As a share of the recorded value. Empty if that is 0 and the other is not.
    std::optional<double> error() const;
    bool is_far_off() const;
  };

  std::size_t jobs;
  Pair mean_wait;
  Pair p95_wait;
  /// Of the differences between a job's two waits, whichever is longer.
  double median_difference;
  /// The share of jobs whose waits differ by at most a minute or a tenth.
  double share_close;
  /// Pearson's. Empty if all of either's waits are equal.
  std::optional<double> correlation;

  bool is_far_off() const { return mean_wait.is_far_off() || p95_wait.is_far_off(); }
};

/// Empty if there is no such job.
std::optional<Agreement> agreement_of(const Trace& trace, const ScenarioRun& run);

/// That the replay is far from the record, and what it was not given that could explain it.
std::string far_off_warning(const Agreement& agreement, const Trace& trace,
                            const Scenario& scenario, const ScenarioRun& run);

}  // namespace rq
