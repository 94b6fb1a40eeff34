#include "report/wait_tables.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/spelling.hpp"

namespace rq {
namespace {

/// Their keys, and headings short enough for a row of them.
constexpr std::pair<std::string_view, std::string_view> kGroupColumns[] = {
    {"jobs", "jobs"},
    {"use_core", "use of core"},
    {"mean_bounded_slowdown", "bounded slowdown"},
    {"mean_wait", "wait (s)"},
    {"p95_wait", "p95"}};

std::string figure_text(const Metrics* metrics, std::string_view key) {
  const Figure* const figure = metrics == nullptr ? nullptr : metrics->find(key);
  return figure == nullptr ? "-" : format_figure(figure->unit, (*metrics)[key]);
}

double total_wait(std::span<const CauseTotal> causes) {
  double total = 0;
  for (const CauseTotal& cause : causes) total += cause.seconds;
  return total;
}

/// NaN if the run has no causes, or no job ran.
double mean_wait_for(const Metrics& metrics, const std::string& key) {
  if (metrics.causes.empty()) return std::nan("");
  const auto cause = std::ranges::find(metrics.causes, key, &CauseTotal::key);
  return (cause == metrics.causes.end() ? 0 : cause->seconds) /
         (metrics["completed"] + metrics["killed"]);
}

std::string error_text(const Agreement::Pair& pair) {
  const std::optional<double> error = pair.error();
  return fmt::format("{:.0f} s against {:.0f} s{}", pair.replayed, pair.recorded,
                     error ? fmt::format(" ({:+.1f}%)", 100 * *error) : "");
}

}  // namespace

TextTable breakdown_table(const Breakdown& breakdown, const Breakdown* recorded) {
  const bool has_causes = !breakdown.groups.front().causes.empty();
  TextTable table{{{breakdown.by}}, has_causes ? 2U : 1U};
  if (has_causes) table.rows[0].emplace_back("main cause");
  for (const auto& column : kGroupColumns) table.rows[0].emplace_back(column.second);
  if (recorded != nullptr) table.rows[0].insert(table.rows[0].end(), {"recorded wait (s)", "p95"});
  for (const Metrics& group : breakdown.groups) {
    std::vector<std::string>& row = table.rows.emplace_back(1, group.name);
    if (has_causes) {
      const std::vector<CauseTotal> causes = ranked_causes(group);
      row.push_back(causes.empty() ? "-" : causes.front().label);
    }
    for (const auto& column : kGroupColumns) row.push_back(figure_text(&group, column.first));
    if (recorded == nullptr) continue;
    const Metrics* const was = recorded->find(group.name);
    row.insert(row.end(), {figure_text(was, "mean_wait"), figure_text(was, "p95_wait")});
  }
  return table;
}

TextTable breakdown_table(std::span<const Compared> scenarios, std::size_t index) {
  const auto breakdown = [&](const Compared& one) -> const Breakdown& {
    return one.runs.front().breakdowns[index];
  };
  TextTable table{{{breakdown(scenarios.front()).by, "scenario"}}, 2};
  for (const auto& column : kGroupColumns) table.rows[0].emplace_back(column.second);
  for (const Compared& scenario : scenarios) {
    const std::vector<Metrics>& groups = breakdown(scenario).groups;
    for (std::size_t group = 0; group < groups.size(); ++group) {
      std::vector<std::string> row = {groups[group].name, scenario.name};
      for (const auto& column : kGroupColumns) {
        const auto value = [&](const Summary& run) {
          return run.breakdowns[index].groups[group][column.first];
        };
        row.push_back(
            spread_text(groups[group].find(column.first)->unit, spread_of(scenario, value)));
      }
      table.rows.push_back(std::move(row));
    }
  }
  group_rows(table);
  return table;
}

std::vector<CauseTotal> ranked_causes(const Metrics& metrics) {
  std::vector<CauseTotal> causes = metrics.causes;
  std::erase_if(causes, [](const CauseTotal& cause) { return cause.jobs == 0; });
  std::ranges::stable_sort(causes, std::greater(), &CauseTotal::seconds);
  return causes;
}

TextTable causes_table(const Metrics& metrics) {
  using enum Figure::Unit;
  const std::vector<CauseTotal> causes = ranked_causes(metrics);
  if (causes.empty()) return {};
  TextTable table{{{"cause of waiting", "jobs", "in all (h)", "mean (s)", "share"}}};
  for (const CauseTotal& cause : causes) {
    table.rows.push_back({cause.label, std::to_string(cause.jobs),
                          format_figure(kSeconds, cause.seconds / 3600),
                          format_figure(kSeconds, mean_wait_for(metrics, cause.key)),
                          format_figure(kFraction, cause.seconds / total_wait(causes))});
  }
  return table;
}

TextTable causes_table(std::span<const Compared> scenarios) {
  std::vector<CauseTotal> causes;
  TextTable table{{{"mean wait by cause (s)"}}};
  for (const Compared& scenario : scenarios) {
    table.rows[0].push_back(scenario.name);
    for (const Summary& run : scenario.runs) {
      for (const CauseTotal& cause : ranked_causes(run.overall)) {
        if (std::ranges::count(causes, cause.key, &CauseTotal::key) == 0) causes.push_back(cause);
      }
    }
  }
  for (const CauseTotal& cause : causes) {
    std::vector<std::string>& row = table.rows.emplace_back(1, cause.label);
    const auto value = [&](const Summary& run) { return mean_wait_for(run.overall, cause.key); };
    for (const Compared& scenario : scenarios) {
      row.push_back(spread_text(Figure::Unit::kSeconds, spread_of(scenario, value)));
    }
  }
  return causes.empty() ? TextTable() : table;
}

std::string recorded_note(const Trace& trace, const Summary& recorded) {
  const Amount jobs = std::llround(recorded.overall["jobs"]);
  const auto all = static_cast<Amount>(trace.counted_jobs());
  return fmt::format(
      "Recorded: from submission to start, for {}",
      jobs == all ? "the same " + counted(all, "job")
                  : fmt::format("the {} of {} that have a start time", jobs, counted(all, "job")));
}

std::string agreement_note(const Agreement& agreement) {
  std::string text = fmt::format(
      "over {}, mean wait {}, p95 {}; single waits differ by {:.0f} s at the median, {:.0f}% agree "
      "within a minute or a tenth",
      counted(static_cast<Amount>(agreement.jobs), "job"), error_text(agreement.mean_wait),
      error_text(agreement.p95_wait), agreement.median_difference, 100 * agreement.share_close);
  if (agreement.correlation) text += fmt::format(", correlation {:.2f}", *agreement.correlation);
  return text;
}

std::vector<std::string> agreement_notes(std::span<const Compared> scenarios) {
  std::vector<std::string> notes;
  for (const Compared& one : scenarios) {
    if (one.agreement) {
      notes.push_back(one.name + " against the record: " + agreement_note(*one.agreement));
    }
  }
  return notes;
}

}  // namespace rq
