// The figures of a run: waits, slowdowns and use, for all jobs and for each queue.
#pragma once

#include "sim/scenario.hpp"

namespace rq {

/// One number about a run.
struct Figure {
  enum class Unit { kCount, kSeconds, kRatio, kFraction };

  /// For scripts, and for people.
  std::string key;
  std::string label;
  Unit unit;
  /// Empty if there is nothing behind it, as with the waits of no job.
  std::optional<double> value;
  /// It is left out of tables in which it is always this, as a count of mishaps is.
  std::optional<double> unremarkable = {};

  bool operator==(const Figure&) const = default;
};

/// The part of some jobs' waits that had one cause.
struct CauseTotal {
  std::string key;
  std::string label;
  double seconds = 0;
  /// That waited for it at all.
  std::size_t jobs = 0;

  bool operator==(const CauseTotal&) const = default;
};

/// Each cause that the run has, with nothing in it yet.
std::vector<CauseTotal> causes_in(const ScenarioRun& run);

/// The figures of all jobs, or of one group's. Those of time cover the jobs that ran to their end.
struct Metrics {
  std::string name;
  std::vector<Figure> figures;
  /// Empty unless they were asked for.
  std::vector<CauseTotal> causes = {};

  /// Null if there is none.
  const Figure* find(std::string_view key) const;
  /// NaN if there is none, or it has no value.
  double operator[](std::string_view key) const;
  bool operator==(const Metrics&) const = default;
};

/// The figures by user, say, of the groups that have jobs.
struct Breakdown {
  std::string by;
  std::vector<Metrics> groups;

  /// Null if there is none.
  const Metrics* find(std::string_view name) const;
  bool operator==(const Breakdown&) const = default;
};

struct Summary {
  Metrics overall;
  /// Those that have jobs.
  std::vector<Metrics> queues;
  std::vector<Breakdown> breakdowns = {};

  bool operator==(const Summary&) const = default;
};

/// A part of the trace's clock.
struct Stretch {
  double start;
  double end;

  double seconds() const { return std::max(end - start, 0.0); }
};

/// What use is measured over: the makespan or, until the last end, the window.
Stretch stretch_of(const Trace& trace, const ScenarioRun& run);

/// With a breakdown for each of `by`, which are among `grouping_names()`.
Summary summarize(const Trace& trace, const ScenarioRun& run, std::span<const std::string> by = {});
Breakdown break_down(const Trace& trace, const ScenarioRun& run, std::string_view by);

/// Both are empty for no values. The percentile is by nearest rank, and reorders them.
std::optional<double> mean_of(std::span<const double> values);
std::optional<double> percentile_of(std::span<double> values, int percent);

/// As tables show it: "-" for NaN.
std::string format_figure(Figure::Unit unit, double value);

}  // namespace rq
