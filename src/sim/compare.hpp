// Runs one trace under several scenarios and seeds, on threads.
#pragma once

#include <span>

#include "sim/recorded.hpp"
#include "sim/summary.hpp"

namespace rq {

/// One scenario's column of a comparison.
struct Compared {
  std::string name = {};
  std::string description = {};
  /// One for each seed from the first or, if nothing is random, just one.
  std::vector<Summary> runs = {};
  Warnings warnings = {};
  /// These are of the first seed.
  std::vector<Remark> ignored = {};
  std::optional<Agreement> agreement = {};
  /// If it was to be kept, with the trace as it was scaled for it, if it was.
  std::optional<ScenarioRun> run = {};
  std::optional<Trace> scaled = {};
};

struct CompareOptions {
  std::uint64_t first_seed = 1;
  std::size_t seeds = 10;
  /// 0 for as many as there are processors.
  std::size_t threads = 0;
  /// The breakdowns that each summary is to have.
  std::vector<std::string> by = {};
  bool keeps_runs = false;
  /// `progress` counts the jobs of all runs, and is called on the caller's thread.
  ReplayOptions replay = {};
};

/// Runs the trace under each scenario. The result does not depend on the number of threads, and is
/// empty if it was interrupted. Throws the error of the first scenario that has one.
std::vector<Compared> compare(const Trace& trace, std::span<const Scenario> scenarios,
                              const CompareOptions& options = {});

/// Of one figure over those of a scenario's runs that have it. All are NaN if none has.
struct Spread {
  double mean = 0;
  double deviation = 0;
  double least = 0;
  double most = 0;
};

Spread spread_of(const Compared& scenario, const std::function<double(const Summary&)>& figure);
/// For all jobs, or for those of `runs.front().queues[queue]`.
Spread spread_of(const Compared& scenario, std::string_view key,
                 std::optional<std::size_t> queue = {});

}  // namespace rq
