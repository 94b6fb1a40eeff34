#include "sim/compare.hpp"

#include <cmath>
#include <utility>

#include "sim/threads.hpp"
#include "sim/trace_edits.hpp"

namespace rq {
namespace {

/// One scenario under one seed.
struct Trial {
  std::size_t scenario;
  std::uint64_t seed;
  /// With this one run.
  Compared result = {};
};

class Comparison {
 public:
  Comparison(const Trace& trace, std::span<const Scenario> scenarios, const CompareOptions& options)
      : trace_(trace), scenarios_(scenarios), options_(options) {
    for (std::size_t scenario = 0; scenario < scenarios.size(); ++scenario) {
      const std::size_t seeds = scenarios[scenario].is_random() ? options.seeds : 1;
      for (std::size_t i = 0; i < seeds; ++i) trials_.push_back({scenario, options.first_seed + i});
    }
  }

  std::vector<Compared> run() {
    const auto& progress = options_.replay.progress;
    run_on_threads(
        trials_.size(), options_.threads,
        [this](std::size_t i) {
          if (!options_.replay.is_interrupted()) run_trial(trials_[i]);
        },
        [&] {
          if (progress) progress(ended_, trials_.size() * trace_.jobs.size());
        });
    return results();
  }

 private:
  void run_trial(Trial& trial) {
    std::size_t counted = 0;
    const bool is_kept = options_.keeps_runs && trial.seed == options_.first_seed;
    const ReplayOptions options{
        .progress = [&](std::size_t ended,
                        std::size_t) { ended_ += ended - std::exchange(counted, ended); },
        .interrupted = options_.replay.interrupted,
        .numbers_leaves = is_kept,
        .finds_causes = options_.replay.finds_causes};
    const Scenario& scenario = scenarios_[trial.scenario];
    std::optional<Trace> scaled;
    if (scenario.load != 1) scale_load(scaled.emplace(trace_), scenario.load);
    const Trace& trace = scaled ? *scaled : trace_;
    ScenarioRun run = run_scenario(trace, scenario, trial.seed, options);
    options.progress(trace.jobs.size(), 0);

    Compared& result = trial.result = {scenario.name,
                                       scenario.description(),
                                       {summarize(trace, run, options_.by)},
                                       run.warnings,
                                       run.ignored};
    for (const ScenarioRun::Refusal& refusal : run.refusals) {
      result.warnings.push_back(refusal.text(trace));
    }
    if (!scenario.is_recorded) result.agreement = agreement_of(trace, run);
    if (!is_kept) return;
    result.run = std::move(run);
    result.scaled = std::move(scaled);
  }

  std::vector<Compared> results() {
    std::vector<Compared> results;
    for (Trial& trial : trials_) {
      if (trial.scenario == results.size()) {
        results.push_back(std::move(trial.result));
      } else if (!trial.result.runs.empty()) {
        results.back().runs.push_back(std::move(trial.result.runs.front()));
      }
    }
    if (options_.replay.is_interrupted()) results.clear();
    return results;
  }

  const Trace& trace_;
  std::span<const Scenario> scenarios_;
  const CompareOptions& options_;
  std::vector<Trial> trials_;
  std::atomic<std::size_t> ended_ = 0;
};

}  // namespace

std::vector<Compared> compare(const Trace& trace, std::span<const Scenario> scenarios,
                              const CompareOptions& options) {
  return Comparison(trace, scenarios, options).run();
}

Spread spread_of(const Compared& scenario, std::string_view key, std::optional<std::size_t> queue) {
  return spread_of(scenario, [&](const Summary& run) {
    return (queue ? run.queues[*queue] : run.overall)[key];
  });
}

Spread spread_of(const Compared& scenario, const std::function<double(const Summary&)>& figure) {
  std::vector<double> values;
  for (const Summary& run : scenario.runs) {
    if (const double value = figure(run); !std::isnan(value)) values.push_back(value);
  }
  if (values.empty()) return {NAN, NAN, NAN, NAN};
  Spread spread{.least = std::ranges::min(values), .most = std::ranges::max(values)};
  // Sums that were taken in another order differ by rounding, which is no spread.
  if (spread.most - spread.least <= 1e-12 * spread.most) {
    return {values[0], 0, values[0], values[0]};
  }
  const auto count = static_cast<double>(values.size());
  for (const double value : values) spread.mean += value / count;
  double squares = 0;
  for (const double value : values) squares += (value - spread.mean) * (value - spread.mean);
  spread.deviation = std::sqrt(squares / (count - 1));
  return spread;
}

}  // namespace rq
