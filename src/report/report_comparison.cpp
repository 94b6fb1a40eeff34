#include <fmt/core.h>
#include <cmath>

#include "report/chart.hpp"
#include "report/report.hpp"
#include "report/report_page.hpp"
#include "report/wait_tables.hpp"

namespace rq {
namespace {

using Charts = std::vector<ReportPage::Half>;

/// A bar for each scenario, or for each that has this queue. There is no chart if all are 0.
void add_chart(Charts& charts, std::span<const Compared> scenarios, std::string_view key,
               const std::optional<std::string>& queue = {}) {
  const Figure& figure = *scenarios.front().runs.front().overall.find(key);
  std::vector<Bar> bars;
  for (const Compared& scenario : scenarios) {
    const std::vector<Metrics>& queues = scenario.runs.front().queues;
    std::optional<std::size_t> index;
    if (queue) index = std::ranges::find(queues, *queue, &Metrics::name) - queues.begin();
    if (index == queues.size()) continue;
    const Spread spread = spread_of(scenario, key, index);
    if (std::isnan(spread.mean)) continue;
    bars.push_back({scenario.name, spread.mean, format_figure(figure.unit, spread.mean),
                    spread.least, spread.most, chart_colour(&scenario - scenarios.data())});
  }
  if (std::ranges::none_of(bars, &Bar::most)) return;
  const std::string title = queue ? *queue + ": " + figure.label : figure.label;
  charts.push_back({title, bar_chart(title, bars)});
}

/// Of the queues that several scenarios have.
Charts queue_charts(std::span<const Compared> scenarios) {
  Charts charts;
  std::vector<std::string> seen;
  for (const Compared& scenario : scenarios) {
    for (const Metrics& queue : scenario.runs.front().queues) {
      seen.push_back(queue.name);
      if (std::ranges::count(seen, queue.name) != 2) continue;
      add_chart(charts, scenarios, "mean_turnaround", queue.name);
      add_chart(charts, scenarios, "p95_slowdown", queue.name);
    }
  }
  return charts;
}

}  // namespace

std::string comparison_report(const Trace& trace, std::span<const Compared> scenarios) {
  ReportPage page("Scenarios for " + trace.file_name());
  page.notes(trace_notes(trace));
  page.notes(ignored_notes(scenarios));
  page.warnings(trace.warnings);
  for (const Compared& scenario : scenarios) {
    page.note(scenario.name + ": " + scenario.description);
    for (const std::string& warning : scenario.warnings) page.note(scenario.name + ": " + warning);
  }
  page.heading("Side by side");
  const std::string seeds = seeds_note(scenarios);
  if (!seeds.empty()) page.note("A whisker runs from the least to the most that any seed gave.");
  Charts charts;
  for (const std::string_view key :
       {"throughput", "use_core", "mean_wait", "p95_wait", "mean_turnaround", "p95_turnaround",
        "mean_slowdown", "p95_slowdown", "peak_concurrency", "preemptions", "memory_overruns"}) {
    add_chart(charts, scenarios, key);
  }
  page.halves(charts);
  page.heading("Figures");
  page.note(seeds);
  page.table(figures_table(scenarios));
  page.notes(agreement_notes(scenarios));
  if (const TextTable queues = queues_table(scenarios); !queues.rows.empty()) {
    page.heading("By queue");
    page.halves(queue_charts(scenarios));
    page.table(queues);
  }
  for (std::size_t i = 0; i < scenarios.front().runs.front().breakdowns.size(); ++i) {
    const TextTable groups = breakdown_table(scenarios, i);
    page.heading("Waits by " + groups.rows[0][0]);
    page.table(groups);
  }
  if (const TextTable causes = causes_table(scenarios); !causes.rows.empty()) {
    page.heading("Why they wait");
    page.table(causes);
  }
  return page.finish();
}

}  // namespace rq
