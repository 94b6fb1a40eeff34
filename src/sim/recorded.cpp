#include "sim/recorded.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/routing.hpp"
#include "sim/scenario_machine.hpp"
#include "sim/summary.hpp"

namespace rq {
namespace {

/// A scheduler's own passes are about this many seconds apart, so less is no difference.
constexpr double kSlack = 60;

std::vector<Capacity> recorded_capacity(const Scenario& scenario) {
  std::vector<Capacity> capacity = {{"core", "", scenario.cores}};
  if (!scenario.graph || scenario.reserve == Reserve::kCount) return capacity;
  const Holdings all = total_holdings(*scenario.graph);
  capacity.push_back({"memory", "MiB", all.memory_mib});
  capacity.push_back({"gpu", "", all.gpus});
  std::erase_if(capacity, [](const Capacity& one) { return one.units == 0 && one.type != "core"; });
  return capacity;
}

double recorded_units(const JobDemand& demand, const Capacity& capacity) {
  if (capacity.type == "memory") return static_cast<double>(demand.memory_mib);
  return static_cast<double>(capacity.type == "core" ? demand.millicores : demand.milligpus) /
         kMilli;
}

std::optional<double> correlation_of(std::span<const double> a, double mean_a,
                                     std::span<const double> b, double mean_b) {
  double products = 0;
  double squares_a = 0;
  double squares_b = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    products += (a[i] - mean_a) * (b[i] - mean_b);
    squares_a += (a[i] - mean_a) * (a[i] - mean_a);
    squares_b += (b[i] - mean_b) * (b[i] - mean_b);
  }
  if (squares_a == 0 || squares_b == 0) return std::nullopt;
  return products / std::sqrt(squares_a * squares_b);
}

std::vector<std::string_view> likely_causes(bool is_shorter, const Trace& trace,
                                            const Scenario& scenario, const ScenarioRun& run) {
  const auto no_queue = [&](auto has) {
    return !scenario.system && std::ranges::none_of(scenario.config.queues, has);
  };
  const std::pair<bool, std::string_view> causes[] = {
      {is_shorter && no_queue([](const QueueSpec& queue) { return !queue.quotas.empty(); }),
       "limits on users, accounts or queues (--queues)"},
      {is_shorter && !scenario.outages, "outages, drains and reservations (--events)"},
      {is_shorter && run.ignores_demands, "memory, gpus or features that the machine lacks (-L)"},
      {!is_shorter && no_queue([](const QueueSpec& queue) { return queue.policy != "fcfs"; }),
       "backfilling (--policy easy)"},
      {no_queue([](const QueueSpec& queue) { return queue.order != kDefaultOrder; }),
       "priorities (--order)"},
      {!trace.ignored.empty() || !run.ignored.empty(), "what is listed as ignored"},
      {true, is_shorter ? "a smaller machine than this one" : "a larger machine than this one"}};
  std::vector<std::string_view> likely;
  for (const auto& [is_likely, cause] : causes) {
    if (is_likely) likely.push_back(cause);
  }
  return likely;
}

}  // namespace

ScenarioRun recorded_run(const Trace& trace, const Scenario& scenario) {
  ScenarioRun run{.is_recorded = true};
  Warnings unused;
  name_queues(trace, scenario.config, route_jobs(trace, scenario.config, unused), run);
  run.capacity = recorded_capacity(scenario);
  run.uses.reserve(trace.jobs.size());
  for (std::uint32_t index = 0; index < trace.jobs.size(); ++index) {
    const TraceJob& was = trace.jobs[index];
    ScenarioRun::Job& job = run.jobs[index];
    job.is_counted &= was.recorded_start >= 0;
    if (was.recorded_start < 0) continue;
    job.state = was.timed_out ? JobOutcome::State::kKilled : JobOutcome::State::kCompleted;
    job.start = static_cast<double>(was.recorded_start);
    job.alone = static_cast<double>(was.recorded_run);
    job.end = job.start + job.alone;
    for (std::uint32_t type = 0; type < run.capacity.size(); ++type) {
      const double units = recorded_units(trace.demand(index), run.capacity[type]);
      if (units > 0) run.uses.push_back({job.start, job.end, units, index, type});
    }
  }
  return run;
}

std::optional<double> Agreement::Pair::error() const {
  if (recorded > 0) return replayed / recorded - 1;
  return replayed > 0 ? std::nullopt : std::optional(0.0);
}

bool Agreement::Pair::is_far_off() const {
  return std::abs(replayed - recorded) > std::max(kSlack, recorded / 4);
}

std::optional<Agreement> agreement_of(const Trace& trace, const ScenarioRun& run) {
  std::vector<double> replayed;
  std::vector<double> recorded;
  std::vector<double> differences;
  for (auto* const list : {&replayed, &recorded, &differences}) list->reserve(trace.jobs.size());
  double close = 0;
  for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
    const TraceJob& job = trace.jobs[index];
    if (!job.is_counted() || job.recorded_start < 0 || !run.jobs[index].ran_to_its_end()) continue;
    replayed.push_back(run.jobs[index].start - static_cast<double>(job.submit));
    recorded.push_back(static_cast<double>(job.recorded_start - job.submit));
    differences.push_back(std::abs(replayed.back() - recorded.back()));
    close += differences.back() <= std::max(kSlack, recorded.back() / 10) ? 1 : 0;
  }
  if (replayed.empty()) return std::nullopt;
  const Agreement::Pair means{*mean_of(replayed), *mean_of(recorded)};
  // Before the percentiles, which reorder the lists.
  const auto correlation = correlation_of(replayed, means.replayed, recorded, means.recorded);
  return Agreement{.jobs = replayed.size(),
                   .mean_wait = means,
                   .p95_wait = {*percentile_of(replayed, 95), *percentile_of(recorded, 95)},
                   .median_difference = *percentile_of(differences, 50),
                   .share_close = close / static_cast<double>(replayed.size()),
                   .correlation = correlation};
}

std::string far_off_warning(const Agreement& agreement, const Trace& trace,
                            const Scenario& scenario, const ScenarioRun& run) {
  if (agreement.mean_wait.recorded == 0) {
    return "every recorded wait is 0, unlike the replay's; the trace's starts may not be real";
  }
  const Agreement::Pair& worst =
      agreement.mean_wait.is_far_off() ? agreement.mean_wait : agreement.p95_wait;
  const bool is_shorter = worst.replayed < worst.recorded;
  return fmt::format(
      "the replay's waits are much {} than the recorded ones, so its figures are no forecast for "
      "this site. Likely causes that it was not given: {}",
      is_shorter ? "shorter" : "longer",
      fmt::join(likely_causes(is_shorter, trace, scenario, run), "; "));
}

}  // namespace rq
