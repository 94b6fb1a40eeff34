#include "report/summary_tables.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/spelling.hpp"
#include "sim/trace_edits.hpp"

namespace rq {
namespace {

/// Their keys, and headings short enough for a row of them.
constexpr std::pair<std::string_view, std::string_view> kQueueColumns[] = {
    {"jobs", "jobs"},
    {"throughput", "jobs/h"},
    {"mean_wait", "wait (s)"},
    {"p95_wait", "p95"},
    {"mean_turnaround", "turnaround (s)"},
    {"p95_turnaround", "p95"},
    {"mean_slowdown", "slowdown"},
    {"p95_slowdown", "p95"}};

/// Each figure that any of them has, unless it is unremarkable in all.
std::vector<Figure> figures_to_show(const std::vector<const Metrics*>& columns) {
  std::vector<Figure> figures;
  for (const Metrics* const metrics : columns) {
    auto place = figures.begin();
    for (const Figure& figure : metrics->figures) {
      const auto known = std::ranges::find(figures, figure.key, &Figure::key);
      place = (known == figures.end() ? figures.insert(place, figure) : known) + 1;
    }
  }
  std::erase_if(figures, [&](const Figure& figure) {
    return figure.unremarkable && std::ranges::all_of(columns, [&](const Metrics* metrics) {
             const double value = (*metrics)[figure.key];
             return std::isnan(value) || std::abs(value - *figure.unremarkable) < 1e-9;
           });
  });
  return figures;
}

std::string jobs_text(std::size_t jobs) { return counted(static_cast<Amount>(jobs), "job"); }

std::string window_note(const Trace& trace) {
  const WindowStart start = start_of_window(trace);
  std::string text =
      fmt::format("Window: from {} to {}; at its start {} running and {} waiting",
                  time_text(trace, trace.window->from),
                  trace.window->to < kHorizon ? time_text(trace, trace.window->to) : "the end",
                  start.running, start.waiting);
  if (start.replayed == 0) return text;
  return text + fmt::format(" by the record, and {} without a record replayed up to it",
                            jobs_text(start.replayed));
}

std::string cell(const Compared& scenario, std::string_view key, std::optional<std::size_t> queue) {
  const Figure* const figure = scenario.runs.front().overall.find(key);
  if (figure == nullptr) return "-";
  return spread_text(figure->unit, spread_of(scenario, key, queue));
}

}  // namespace

std::string spread_text(Figure::Unit unit, const Spread& spread) {
  std::string text = format_figure(unit, spread.mean);
  const std::string deviation = format_figure(unit, spread.deviation);
  if (deviation.find_first_of("123456789") != std::string::npos) text += " \u00b1" + deviation;
  return text;
}

TextTable figures_table(const Summary& summary, const std::optional<Summary>& recorded) {
  std::vector<const Metrics*> columns = {&summary.overall};
  if (recorded) columns.push_back(&recorded->overall);
  if (summary.queues.size() > 1) {
    for (const Metrics& queue : summary.queues) columns.push_back(&queue);
  }
  TextTable table{{{""}}};
  for (const Metrics* const metrics : columns) table.rows[0].push_back(metrics->name);
  if (recorded) table.rows[0][2] = "recorded";
  for (const Figure& figure : figures_to_show(columns)) {
    std::vector<std::string>& row = table.rows.emplace_back(1, figure.label);
    for (const Metrics* const metrics : columns) {
      row.push_back(format_figure(figure.unit, (*metrics)[figure.key]));
    }
  }
  return table;
}

TextTable figures_table(std::span<const Compared> scenarios) {
  TextTable table{{{""}}};
  std::vector<const Metrics*> runs;
  for (const Compared& scenario : scenarios) {
    table.rows[0].push_back(scenario.name);
    for (const Summary& run : scenario.runs) runs.push_back(&run.overall);
  }
  for (const Figure& figure : figures_to_show(runs)) {
    std::vector<std::string>& row = table.rows.emplace_back(1, figure.label);
    for (const Compared& scenario : scenarios) row.push_back(cell(scenario, figure.key, {}));
  }
  return table;
}

TextTable queues_table(std::span<const Compared> scenarios) {
  const auto has_several = [](const Compared& one) { return one.runs.front().queues.size() > 1; };
  if (std::ranges::none_of(scenarios, has_several)) return {};
  TextTable table{{{"queue", "scenario"}}, 2};
  for (const auto& column : kQueueColumns) table.rows[0].emplace_back(column.second);
  for (const Compared& scenario : scenarios) {
    const std::vector<Metrics>& queues = scenario.runs.front().queues;
    for (std::size_t queue = 0; queue < queues.size(); ++queue) {
      std::vector<std::string> row = {queues[queue].name, scenario.name};
      for (const auto& column : kQueueColumns) row.push_back(cell(scenario, column.first, queue));
      table.rows.push_back(std::move(row));
    }
  }
  group_rows(table);
  return table;
}

TextTable overruns_table(const Trace& trace, const ScenarioRun& run, std::size_t most) {
  if (run.overruns.empty()) return {};
  TextTable table{{{"node", "begun by job", "from (s)", "to (s)", "needed (MiB)", "has (MiB)"}}, 2};
  for (const auto& overrun : std::span(run.overruns).first(std::min(most, run.overruns.size()))) {
    table.rows.push_back({run.workers[overrun.worker], std::string(trace.name(overrun.job)),
                          fmt::format("{:.2f}", overrun.start), fmt::format("{:.2f}", overrun.end),
                          std::to_string(overrun.peak_mib), std::to_string(overrun.node_mib)});
  }
  return table;
}

std::vector<std::string> ignored_notes(std::span<const Remark> remarks) {
  std::vector<std::string> notes;
  for (const Remark& remark : remarks) {
    notes.push_back(fmt::format("Ignored, for {}: {}", jobs_text(remark.jobs), remark.text));
  }
  return notes;
}

std::vector<std::string> ignored_notes(std::span<const Compared> scenarios) {
  std::map<std::string, std::vector<std::string>> names;
  for (const Compared& scenario : scenarios) {
    for (const std::string& note : ignored_notes(scenario.ignored)) {
      names[note].push_back(scenario.name);
    }
  }
  std::vector<std::string> notes;
  notes.reserve(names.size());
  for (const auto& [note, of] : names) {
    notes.push_back(of.size() == scenarios.size() ? note
                                                  : fmt::format("{}, in {}", note, in_a_row(of)));
  }
  return notes;
}

std::vector<std::string> trace_notes(const Trace& trace) {
  std::vector<std::string> notes = {fmt::format("Trace: {} ({}), {}", trace.source, trace.format,
                                                jobs_text(trace.counted_jobs()))};
  if (trace.window) notes.push_back(window_note(trace));
  if (trace.load != 1) {
    notes.push_back(fmt::format("Load: jobs arrive {} times as fast as they did", trace.load));
  }
  for (const Trace::LeftOut& rows : trace.left_out) {
    notes.push_back(fmt::format("Left out: {} {}, first on line {}: {}", rows.rows,
                                rows.rows == 1 ? "row" : "rows", rows.first_line, rows.reason));
  }
  for (const Remark& remark : trace.counted) {
    notes.push_back(fmt::format("Counted, {}: {}", jobs_text(remark.jobs), remark.text));
  }
  std::ranges::move(ignored_notes(trace.ignored), std::back_inserter(notes));
  return notes;
}

std::string seeds_note(std::span<const Compared> scenarios) {
  for (const Compared& scenario : scenarios) {
    if (scenario.runs.size() == 1) continue;
    return fmt::format("Random dispatch: the mean of {} seeds, \u00b1 their standard deviation",
                       scenario.runs.size());
  }
  return "";
}

}  // namespace rq
