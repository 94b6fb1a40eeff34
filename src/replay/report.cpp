#include "replay/report.hpp"

#include <fmt/core.h>

#include <cmath>

#include "formats/xml_text.hpp"
#include "replay/chart_gantt.hpp"
#include "replay/summary_tables.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxOverruns = 20;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2329; background: #fff;
       max-width: 1040px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.5em } h2 { font-size: 1.15em; margin: 1.8em 0 .3em }
h3 { font-size: 1em; margin: 1em 0 .3em } p { margin: .25em 0; color: #49535c }
.table { overflow-x: auto } table { border-collapse: collapse; font-size: 14px }
th, td { padding: .2em .6em; text-align: right; white-space: nowrap;
         border-bottom: 1px solid #e3e7ea; font-variant-numeric: tabular-nums }
.label { text-align: left } tr:hover { background: #f3f6f8 }
.halves { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(400px, 100%), 1fr)) }
svg { width: 100%; font-size: 12px } svg text { fill: #49535c }
.grid { stroke: #e3e7ea } .whisker { stroke: #1d2329; fill: none }
.boxes { stroke: #fff; stroke-width: .3 } image { image-rendering: pixelated }
.legend { font-size: 13px } .legend span { margin-right: 1em; white-space: nowrap }
.legend i { display: inline-block; width: .8em; height: .8em; margin-right: .35em }
</style>
)";

/// Takes plain text, except for charts.
class Page {
 public:
  explicit Page(const std::string& title) : html_(kHead) {
    html_ += fmt::format("<title>{0}</title></head><body>\n<h1>{0}</h1>\n", xml_escaped(title));
  }

  void heading(std::string_view text) { element("h2", text); }
  void note(std::string_view text) {
    if (!text.empty()) element("p", text);
  }
  void notes(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) note(text);
  }
  void chart(std::string_view markup) { html_ += markup; }
  void halves(std::string_view markup) {
    html_ += fmt::format("<div class=\"halves\">{}</div>", markup);
  }

  void table(const TextTable& table) {
    html_ += "<div class=\"table\"><table>\n";
    for (const std::vector<std::string>& row : table.rows) {
      html_ += "<tr>";
      for (std::size_t i = 0; i < row.size(); ++i) {
        html_ += fmt::format("<{0}{1}>{2}</{0}>", &row == table.rows.data() ? "th" : "td",
                             i < table.labels ? " class=\"label\"" : "", xml_escaped(row[i]));
      }
      html_ += "</tr>\n";
    }
    html_ += "</table></div>\n";
  }

  std::string finish() { return std::move(html_) + "</body></html>\n"; }

 private:
  void element(std::string_view tag, std::string_view text) {
    html_ += fmt::format("<{0}>{1}</{0}>\n", tag, xml_escaped(text));
  }

  std::string html_;
};

/// The mean of a quantity in each of a fixed number of steps through a time.
class Timeline {
 public:
  static constexpr std::size_t kSteps = 440;

  Timeline(double origin, double seconds) : origin_(origin), seconds_(seconds) {}

  void add(double start, double end, double amount) {
    change(start, amount);
    change(end, -amount);
  }

  std::vector<double> means() const {
    std::vector<double> means;
    double level = 0;
    for (std::size_t step = 0; step < kSteps; ++step) {
      means.push_back(std::max(level += rises_[step], 0.0));
    }
    return means;
  }

 private:
  /// A change within a step counts in part for that one, and in full from the next.
  void change(double time, double amount) {
    const double place = std::clamp((time - origin_) / seconds_, 0.0, 1.0) * kSteps;
    const auto step = static_cast<std::size_t>(place);
    const double passed = place - std::floor(place);
    rises_[step] += amount * (1 - passed);
    rises_[step + 1] += amount * passed;
  }

  double origin_;
  double seconds_;
  std::vector<double> rises_ = std::vector<double>(kSteps + 2);
};

std::vector<Series> use_series(const ScenarioRun& run, const Timeline& blank) {
  std::vector<Timeline> timelines(run.capacity.size(), blank);
  for (const ScenarioRun::Use& use : run.uses) {
    const auto whole = static_cast<double>(std::max<Amount>(run.capacity[use.type].units, 1));
    timelines[use.type].add(use.start, use.end, 100 * use.units / whole);
  }
  std::vector<Series> series;
  for (std::size_t type = 0; type < timelines.size(); ++type) {
    series.push_back({run.capacity[type].type, timelines[type].means()});
  }
  return series;
}

std::vector<Series> waiting_series(const Trace& trace, const ScenarioRun& run,
                                   const Timeline& blank) {
  std::vector<Timeline> timelines(run.queues.size(), blank);
  std::vector<bool> has_jobs(run.queues.size());
  for (std::size_t index = 0; index < run.jobs.size(); ++index) {
    const ScenarioRun::Job& job = run.jobs[index];
    if (job.state == JobOutcome::State::kRejected) continue;
    has_jobs[job.queue] = true;
    timelines[job.queue].add(static_cast<double>(trace.jobs[index].submit),
                             job.start < 0 ? std::numeric_limits<double>::max() : job.start, 1);
  }
  for (const LostRun& lost : run.lost_runs) {
    timelines[run.jobs[lost.job].queue].add(static_cast<double>(lost.start),
                                            static_cast<double>(lost.end), -1);
  }
  std::vector<Series> series;
  for (std::size_t queue = 0; queue < timelines.size(); ++queue) {
    if (has_jobs[queue]) series.push_back({run.queues[queue], timelines[queue].means()});
  }
  return series;
}

std::vector<Bar> wait_bars(const Trace& trace, const ScenarioRun& run) {
  std::vector<Bar> bars;
  for (const WaitClass& wait : wait_classes()) {
    bars.push_back({std::string(wait.label), 0, "", 0, 0, std::string(wait.colour)});
  }
  double total = 0;
  for (std::size_t index = 0; index < run.jobs.size(); ++index) {
    if (!run.jobs[index].ran_to_its_end()) continue;
    ++bars[wait_class_of(run.jobs[index].start - static_cast<double>(trace.jobs[index].submit))]
          .value;
    ++total;
  }
  for (Bar& bar : bars) {
    bar.text = fmt::format("{:.0f} ({:.1f}%)", bar.value, 100 * bar.value / std::max(total, 1.0));
  }
  return bars;
}

void add_charts(Page& page, const Trace& trace, const ScenarioRun& run) {
  const auto origin = static_cast<double>(trace.jobs.front().submit);
  const double seconds =
      std::ranges::max_element(run.jobs, {}, &ScenarioRun::Job::end)->end - origin;
  if (seconds <= 0) return page.note("No job ran.");
  const Timeline blank(origin, seconds);
  page.heading("Use over time");
  page.chart(time_chart("Use over time", use_series(run, blank), seconds, true));
  page.heading("Queue length");
  page.note("The jobs that were waiting, as a mean over each step.");
  page.chart(time_chart("Queue length", waiting_series(trace, run, blank), seconds, false));
  page.heading("Spread of waits");
  page.halves(bar_chart("Spread of waits", wait_bars(trace, run)));
  page.heading("Gantt chart");
  page.note(
      run.workers.empty()
          ? "Upwards are the machine's leaves, cores first. Colour is how long the job waited."
          : "Upwards are the pools' slots, node by node, after any other queues' leaves. "
            "Colour is how long the job waited.");
  page.chart(gantt_chart(trace, run, origin, seconds));
}

std::string file_name(const Trace& trace) {
  return trace.source.substr(trace.source.rfind('/') + 1);
}

/// Empty if the figure is 0 for all.
std::string comparison_chart(std::span<const Compared> scenarios, std::string_view key) {
  const Figure* const figure = scenarios.front().runs.front().overall.find(key);
  if (figure == nullptr) return "";
  std::vector<Bar> bars;
  for (const Compared& scenario : scenarios) {
    const Spread spread = spread_of(scenario, key);
    bars.push_back({scenario.name, spread.mean, format_figure(figure->unit, spread.mean),
                    spread.least, spread.most, chart_colour(bars.size())});
  }
  if (std::ranges::none_of(bars, &Bar::most)) return "";
  return fmt::format("<div><h3>{}</h3>{}</div>", xml_escaped(figure->label),
                     bar_chart(figure->label, bars));
}

}  // namespace

std::string replay_report(const Trace& trace, const Scenario& scenario, const ScenarioRun& run,
                          const Summary& summary) {
  Page page("Replay of " + file_name(trace));
  page.notes(trace_notes(trace));
  page.note("Machine: " + scenario.description());
  if (run.was_interrupted) page.note("Interrupted: this covers only the jobs that had ended.");
  for (const ScenarioRun::Refusal& refusal : run.refusals) page.note(refusal.text(trace));
  page.notes(trace.warnings);
  page.notes(run.warnings);
  page.heading("Figures");
  page.table(figures_table(summary));
  add_charts(page, trace, run);
  if (!run.overruns.empty()) {
    page.heading("Memory overruns");
    if (run.overruns.size() > kMaxOverruns) {
      page.note(fmt::format("The first {} of {}.", kMaxOverruns, run.overruns.size()));
    }
    page.table(overruns_table(run, kMaxOverruns));
  }
  return page.finish();
}

std::string comparison_report(const Trace& trace, std::span<const Compared> scenarios) {
  Page page("Scenarios for " + file_name(trace));
  page.notes(trace_notes(trace));
  page.notes(trace.warnings);
  for (const Compared& scenario : scenarios) {
    page.note(scenario.name + ": " + scenario.description);
    for (const std::string& warning : scenario.warnings) page.note(scenario.name + ": " + warning);
  }
  page.heading("Side by side");
  const std::string seeds = seeds_note(scenarios);
  if (!seeds.empty()) page.note("A whisker runs from the least to the most that any seed gave.");
  std::string charts;
  for (const std::string_view key :
       {"throughput", "use_core", "mean_wait", "p95_wait", "mean_turnaround", "p95_turnaround",
        "mean_slowdown", "p95_slowdown", "peak_concurrency", "preemptions", "memory_overruns"}) {
    charts += comparison_chart(scenarios, key);
  }
  page.halves(charts);
  page.heading("Figures");
  page.note(seeds);
  page.table(figures_table(scenarios));
  if (const TextTable queues = queues_table(scenarios); !queues.rows.empty()) {
    page.heading("By queue");
    page.table(queues);
  }
  return page.finish();
}

}  // namespace rq
