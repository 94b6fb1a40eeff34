#include "report/report_waits.hpp"

#include <fmt/core.h>

#include <cmath>

#include "report/chart_gantt.hpp"
#include "report/timeline.hpp"
#include "report/wait_tables.hpp"
#include "sim/idle.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxGroupsShown = 12;

std::string replayed_and_recorded() {
  return legend({{{"replayed", chart_colour(0)}, {"recorded", chart_colour(1)}}});
}

/// The replay's bar has the label, and the record's lies below it.
Bar duration_bar(std::string label, double seconds, bool is_recorded) {
  return {std::move(label), seconds, "", 0, 0, chart_colour(is_recorded ? 1 : 0)};
}

/// All in one unit.
std::string duration_chart(std::string_view title, std::vector<Bar> bars) {
  double longest = 0;
  for (const Bar& bar : bars) longest = std::fmax(longest, bar.value);
  for (Bar& bar : bars) {
    bar.text = rough_duration(bar.value, longest);
    bar.value = std::fmax(bar.value, 0);
  }
  return bar_chart(title, bars);
}

Series jobs_waiting(std::string name, const Trace& trace, const ScenarioRun& run, Period period) {
  Timeline timeline(period);
  for (std::size_t index = 0; index < run.jobs.size(); ++index) {
    if (!run.jobs[index].is_counted || !run.jobs[index].ran_to_its_end()) continue;
    timeline.add(static_cast<double>(trace.jobs[index].submit), run.jobs[index].start, 1);
  }
  return {std::move(name), timeline.means()};
}

ReportPage::Half wait_classes_chart(const Replayed& result) {
  const std::span<const ValueClass> classes = wait_classes();
  std::vector<Bar> bars;
  for (const ValueClass& one : classes) {
    bars.push_back({std::string(one.label), 0, ""});
    bars.push_back({"", 0, "", 0, 0, chart_colour(1)});
  }
  for (const ScenarioRun* const run : {&result.run, &*result.recorded_run}) {
    for (std::size_t index = 0; index < run->jobs.size(); ++index) {
      if (!run->jobs[index].is_counted || !run->jobs[index].ran_to_its_end()) continue;
      const double wait =
          run->jobs[index].start - static_cast<double>(result.trace.jobs[index].submit);
      ++bars[2 * class_of(classes, wait) + (run->is_recorded ? 1 : 0)].value;
    }
  }
  for (Bar& bar : bars) bar.text = fmt::format("{:.0f}", bar.value);
  const std::string title = "Jobs by wait, replayed and recorded";
  return {title, replayed_and_recorded() + bar_chart(title, bars)};
}

/// Of many groups, those that waited longest in all.
std::vector<Metrics> groups_to_show(std::vector<Metrics> groups) {
  const auto in_all = [](const Metrics& group) {
    const double seconds = group["mean_wait"] * (group["completed"] + group["killed"]);
    return std::isnan(seconds) ? 0 : seconds;
  };
  std::ranges::stable_sort(groups, std::greater(), in_all);
  groups.resize(std::min(groups.size(), kMaxGroupsShown));
  return groups;
}

}  // namespace

void add_recorded_section(ReportPage& page, const Replayed& result, Period period) {
  if (!result.recorded) return;
  page.heading("Replayed against recorded");
  page.note(recorded_note(result.trace, *result.recorded) + ".");
  if (result.agreement) page.note("Against the record: " + agreement_note(*result.agreement) + ".");
  std::vector<Bar> bars;
  for (const std::string_view name : {"mean", "p95", "max"}) {
    const std::string key = fmt::format("{}_wait", name);
    bars.push_back(duration_bar(std::string(name == "max" ? "longest" : name),
                                result.summary.overall[key], false));
    bars.push_back(duration_bar("", result.recorded->overall[key], true));
  }
  const std::string title = "Waits, replayed and recorded";
  page.halves({{{title, replayed_and_recorded() + duration_chart(title, bars)},
                wait_classes_chart(result)}});

  period.seconds =
      std::max(period.seconds, stretch_of(result.trace, *result.recorded_run).end - period.origin);
  const Series waiting[] = {jobs_waiting("replayed", result.trace, result.run, period),
                            jobs_waiting("recorded", result.trace, *result.recorded_run, period)};
  page.note("The mean number of jobs waiting.");
  page.chart(time_chart("Jobs waiting, replayed and recorded", waiting, period.seconds, false));
}

void add_groups_section(ReportPage& page, const Replayed& result) {
  std::vector<std::string> keys = {"size"};
  if (result.trace.users.size() > 1) keys.insert(keys.begin(), "user");
  for (const Breakdown& asked : result.summary.breakdowns) {
    if (std::ranges::count(keys, asked.by) == 0) keys.push_back(asked.by);
  }
  std::vector<ReportPage::Half> charts;
  std::vector<TextTable> tables;
  page.heading("Who waits");
  for (const std::string& by : keys) {
    Breakdown replayed = break_down(result.trace, result.run, by);
    const std::size_t all = replayed.groups.size();
    if (all > kMaxGroupsShown && by != "size") {
      replayed.groups = groups_to_show(std::move(replayed.groups));
      page.note(fmt::format("By {}: the {} of {} whose jobs waited longest in all.", by,
                            kMaxGroupsShown, all));
    }
    std::optional<Breakdown> recorded;
    if (result.recorded_run) recorded = break_down(result.trace, *result.recorded_run, by);
    std::vector<Bar> bars;
    for (const Metrics& group : replayed.groups) {
      bars.push_back(duration_bar(group.name, group["mean_wait"], false));
      const Metrics* const was = recorded ? recorded->find(group.name) : nullptr;
      if (was != nullptr) bars.push_back(duration_bar("", (*was)["mean_wait"], true));
    }
    const std::string title = "Mean wait by " + by;
    charts.push_back(
        {title, (recorded ? replayed_and_recorded() : "") + duration_chart(title, bars)});
    tables.push_back(breakdown_table(replayed, recorded ? &*recorded : nullptr));
  }
  page.halves(charts);
  for (const TextTable& table : tables) page.table(table);
}

void add_causes_section(ReportPage& page, const Replayed& result, Period period) {
  const std::vector<CauseTotal> causes = ranked_causes(result.summary.overall);
  if (causes.empty()) return;
  page.heading("Why they wait");
  const TextTable table = causes_table(result.summary.overall);
  std::vector<Bar> shares;
  shares.reserve(causes.size());
  for (const CauseTotal& cause : causes) {
    shares.push_back({cause.label, cause.seconds, table.rows[shares.size() + 1].back()});
  }
  std::vector<Bar> idle_shares;
  std::vector<Series> idle;
  for (std::size_t type = 0; type < result.run.capacity.size(); ++type) {
    const std::string& name = result.run.capacity[type].type;
    const double share = result.summary.overall["idle_" + name];
    idle_shares.push_back({name, std::isnan(share) ? 0 : share,
                           format_figure(Figure::Unit::kFraction, share), 0, 0,
                           chart_colour(type)});
    Timeline timeline(period);
    for (const IdleSpell& spell : idle_spells(result.trace, result.run, type)) {
      timeline.add(spell.start, spell.end, 100 * spell.share);
    }
    idle.push_back({name, timeline.means()});
  }
  page.halves({{{"Waiting by cause", bar_chart("Waiting by cause", shares)},
                {"Idle while jobs waited", bar_chart("Idle while jobs waited", idle_shares)}}});
  page.table(table);
  page.note("The share of the machine that lay idle while some job waited.");
  page.chart(time_chart("Idle while jobs waited, over time", idle, period.seconds, true));
}

}  // namespace rq
