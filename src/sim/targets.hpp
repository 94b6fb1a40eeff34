// What a plan asks of a replay's figures, and the watch that stops one which can no longer comply.
#pragma once

#include "sim/summary.hpp"

namespace rq {

/// Such as p95_wait<1h, or gpu:max_wait<=1d.
struct Target {
  /// As it was written.
  std::string text;
  /// Empty for all jobs.
  std::optional<std::string> queue = {};
  std::string key = {};
  bool is_upper_bound = true;
  bool is_strict = false;
  /// With its suffix, which is read in the light of the figure's unit.
  std::string bound_text = {};

  /// These are set by `resolve`.
  double bound = 0;
  Figure::Unit unit = Figure::Unit::kCount;
  std::string label = {};

  /// Both throw with the cause. The summary is of any run of the trace.
  static Target parse(std::string_view text);
  void resolve(const Summary& summary);

  /// Null if its queue has no jobs.
  const Metrics* metrics_in(const Summary& summary) const;
  /// NaN if it has none, which meets no target.
  double figure_in(const Summary& summary) const;
  bool is_met_by(double figure) const;
  /// A machine can be too large for it, as for a bound on cost.
  bool favours_fewer() const;
};

/// Hears of jobs as they end. What they waited stands, whatever becomes of the others.
class TargetWatch {
 public:
  /// `run` is any run of the trace under the same queues. All must outlive it.
  TargetWatch(std::span<const Target> targets, const Trace& trace, const ScenarioRun& run);

  /// The target that can no longer be met, or null.
  const Target* note_end(std::size_t job, const JobOutcome& outcome);

 private:
  enum class Measure { kWait, kTurnaround, kRejected };
  enum class Statistic { kMean, kP95, kMax, kSum };
  struct Watched {
    const Target* target;
    Measure measure;
    Statistic statistic;
    /// The run's index of its queue, if it has one, and how many jobs it can cover.
    std::optional<std::uint32_t> queue = {};
    double jobs = 0;
    double sum = 0;
    /// How many jobs have missed the bound by themselves.
    double beyond = 0;
  };

  static bool is_lost(const Watched& watched);

  const Trace& trace_;
  const ScenarioRun& run_;
  std::vector<Watched> watched_;
};

}  // namespace rq
