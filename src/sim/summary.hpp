// The figures of a run: waits, slowdowns and use, for all jobs and for each queue.
#pragma once

#include "io/json_writer.hpp"
#include "sim/scenario.hpp"

namespace rq {

/// One number about a run.
struct Figure {
  enum class Unit { kCount, kSeconds, kRatio, kFraction };

  /// For scripts, and for people.
  std::string key;
  std::string label;
  Unit unit;
  double value;
  /// It is left out of tables in which it is always this, as a count of mishaps is.
  std::optional<double> unremarkable = {};

  bool operator==(const Figure&) const = default;
};

/// The figures of all jobs, or of one queue's. Those of time cover the jobs that ran to their end.
struct Metrics {
  std::string name;
  std::vector<Figure> figures;

  /// Null if there is none.
  const Figure* find(std::string_view key) const;
  /// 0 if there is none.
  double operator[](std::string_view key) const;
  bool operator==(const Metrics&) const = default;
};

struct Summary {
  Metrics overall;
  /// Those that have jobs.
  std::vector<Metrics> queues;

  bool operator==(const Summary&) const = default;
};

Summary summarize(const Trace& trace, const ScenarioRun& run);

/// As tables show it.
std::string format_figure(Figure::Unit unit, double value);

/// Writes the members "overall" and "queues" of an object.
void write_json_members(JsonWriter& json, const Summary& summary);

}  // namespace rq
