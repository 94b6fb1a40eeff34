#include "report/report.hpp"

#include <fmt/core.h>

#include <cmath>

#include "report/chart_gantt.hpp"
#include "report/fleet_tables.hpp"
#include "report/report_page.hpp"
#include "report/report_waits.hpp"
#include "report/summary_tables.hpp"
#include "report/timeline.hpp"
#include "sim/fleet_figures.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxOverruns = 20;

constexpr ValueClass kSlowdownClasses[] = {
    {1.0001, "none", "#9ec9e2"},
    {1.5, "up to 1.5 times", "#7f8c99"},
    {2, "up to twice", "#7f8c99"},
    {5, "up to 5 times", "#7f8c99"},
    {10, "up to 10 times", "#7f8c99"},
    {100, "up to 100 times", "#7f8c99"},
    {1000, "up to 1000 times", "#7f8c99"},
    {std::numeric_limits<double>::infinity(), "over 1000 times", "#7f8c99"}};

std::vector<Series> use_series(const ScenarioRun& run, const Timeline& blank) {
  std::vector<Timeline> timelines(run.capacity.size(), blank);
  for (const ScenarioRun::Use& use : run.uses) {
    timelines[use.type].add(use.start, use.end, 100 * use.units);
  }
  std::vector<Series> series;
  for (std::size_t type = 0; type < timelines.size(); ++type) {
    Timeline capacity = blank;
    for (const CapacitySpell& spell : capacity_over_time(run, type)) {
      capacity.add(static_cast<double>(spell.start), static_cast<double>(spell.end),
                   static_cast<double>(spell.units));
    }
    std::vector<double> shares = timelines[type].means();
    std::ranges::transform(shares, capacity.means(), shares.begin(),
                           [](double used, double all) { return used / std::max(all, 1e-6); });
    series.push_back({run.capacity[type].type, std::move(shares)});
  }
  return series;
}

std::vector<Series> waiting_series(const Trace& trace, const ScenarioRun& run,
                                   const Timeline& blank) {
  std::vector<Timeline> timelines(run.queues.size(), blank);
  std::vector<bool> has_jobs(run.queues.size());
  for (std::size_t index = 0; index < run.jobs.size(); ++index) {
    const ScenarioRun::Job& job = run.jobs[index];
    if (job.state == JobOutcome::State::kRejected || (!job.is_counted && job.start < 0)) continue;
    has_jobs[job.queue] = true;
    timelines[job.queue].add(static_cast<double>(trace.jobs[index].submit),
                             job.start >= 0 ? job.start
                             : job.end >= 0 ? job.end
                                            : std::numeric_limits<double>::max(),
                             1);
  }
  for (const LostRun& lost : run.lost_runs) {
    timelines[run.jobs[lost.job].queue].add(static_cast<double>(lost.start),
                                            static_cast<double>(lost.end), -1);
  }
  std::vector<Series> series;
  for (std::size_t queue = 0; queue < timelines.size(); ++queue) {
    if (has_jobs[queue]) series.push_back({"queue " + run.queues[queue], timelines[queue].means()});
  }
  return series;
}

/// How many of the jobs that ran fall in each class, by `value(job, its submit time)`.
template <typename Value>
ReportPage::Half spread_chart(const std::string& title, std::span<const ValueClass> classes,
                              const Trace& trace, const ScenarioRun& run, Value value) {
  std::vector<Bar> bars;
  for (const ValueClass& one : classes) {
    bars.push_back({std::string(one.label), 0, "", 0, 0, std::string(one.colour)});
  }
  double total = 0;
  for (std::size_t index = 0; index < run.jobs.size(); ++index) {
    if (!run.jobs[index].is_counted || !run.jobs[index].ran_to_its_end()) continue;
    const auto submit = static_cast<double>(trace.jobs[index].submit);
    ++bars[class_of(classes, value(run.jobs[index], submit))].value;
    ++total;
  }
  for (Bar& bar : bars) {
    bar.text = fmt::format("{:.0f} ({:.1f}%)", bar.value, 100 * bar.value / std::max(total, 1.0));
  }
  return {title, bar_chart(title, bars)};
}

void add_gantt_charts(ReportPage& page, const Trace& trace, const ScenarioRun& run, Period period) {
  page.heading("Gantt chart");
  for (const ScenarioRun::Band& band : run.bands) {
    const GanttChart chart = gantt_chart(trace, run, band, period);
    if (chart.lanes_used == 0) continue;
    const std::string rows = chart.lanes_used == band.count
                                 ? fmt::format("The {} {}", band.count, band.name)
                                 : fmt::format("The {} of {} {} that were used", chart.lanes_used,
                                               band.count, band.name);
    page.note(rows + ", coloured by how long each job waited.");
    page.chart(chart.markup);
  }
}

/// From the start of any window, or else the first submission, to the last end that counts.
Period period_of(const Trace& trace, const ScenarioRun& run) {
  const auto origin =
      static_cast<double>(trace.window ? trace.window->from : trace.jobs.front().submit);
  double end = origin;
  for (const ScenarioRun::Job& job : run.jobs) {
    if (job.is_counted) end = std::max(end, job.end);
  }
  return {origin, end - origin};
}

void add_charts(ReportPage& page, const Replayed& result) {
  using Job = ScenarioRun::Job;
  const Trace& trace = result.trace;
  const ScenarioRun& run = result.run;
  const Period period = period_of(trace, run);
  if (period.seconds <= 0) return page.note("No job ran.");
  add_recorded_section(page, result, period);
  add_groups_section(page, result);
  add_causes_section(page, result, period);
  const Timeline blank(period);
  page.heading("Use over time");
  page.chart(time_chart("Use over time", use_series(run, blank), period.seconds, true));

  page.heading("Queue length");
  const std::vector<Series> waiting = waiting_series(trace, run, blank);
  const auto has_waits = [](const Series& one) { return std::ranges::max(one.values) > 1e-9; };
  if (std::ranges::any_of(waiting, has_waits)) {
    page.note(fmt::format("The mean number of jobs waiting in each {}.",
                          rough_duration(period.seconds / Timeline::kSteps)));
    page.chart(time_chart("Queue length", waiting, period.seconds, false));
  } else {
    page.note("No job waited.");
  }

  page.heading("Spread of waits");
  page.halves({{spread_chart("Jobs by wait", wait_classes(), trace, run,
                             [](const Job& job, double submit) { return job.start - submit; }),
                spread_chart("Jobs by slowdown", kSlowdownClasses, trace, run,
                             std::mem_fn(&Job::slowdown_since))}});
  add_gantt_charts(page, trace, run, period);
}

std::vector<ReportPage::Tile> headlines(const Metrics& all) {
  return {{"jobs that ran", fmt::format("{:.0f}", all["completed"] + all["killed"])},
          {"makespan", rough_duration(all["makespan"])},
          {"mean wait", rough_duration(all["mean_wait"])},
          {"p95 wait", rough_duration(all["p95_wait"])},
          {"bounded slowdown", format_figure(Figure::Unit::kRatio, all["mean_bounded_slowdown"])},
          {"use of cores", format_figure(Figure::Unit::kFraction, all["use_core"])}};
}

}  // namespace

std::string replay_report(const Replayed& result) {
  const Trace& trace = result.trace;
  const ScenarioRun& run = result.run;
  ReportPage page("Replay of " + trace.file_name());
  page.notes(trace_notes(trace));
  page.notes(ignored_notes(run.ignored));
  page.note("Machine: " + result.scenario.description());
  if (run.was_interrupted) page.note("The replay was interrupted.");
  for (const ScenarioRun::Refusal& refusal : run.refusals) page.note(refusal.text(trace));
  page.warnings(result.warnings);
  page.tiles(headlines(result.summary.overall));
  if (run.fleet) add_fleet_section(page, result);
  add_charts(page, result);
  if (!run.overruns.empty()) {
    page.heading("Memory overruns");
    if (run.overruns.size() > kMaxOverruns) {
      page.note(fmt::format("The first {} of {}.", kMaxOverruns, run.overruns.size()));
    }
    page.table(overruns_table(trace, run, kMaxOverruns));
  }
  page.heading("Figures");
  page.table(figures_table(result.summary, result.recorded));
  return page.finish();
}

}  // namespace rq
