#include "report/fleet_tables.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/spelling.hpp"
#include "report/timeline.hpp"
#include "sim/fleet_figures.hpp"

namespace rq {
namespace {

using Census = FleetHistory::Census;

constexpr std::size_t kCensusesPrinted = 21;
constexpr std::size_t kCensusesWritten = 10'000;

constexpr std::pair<std::string_view, Amount Census::*> kCensusColumns[] = {
    {"created", &Census::created},
    {"running", &Census::running},
    {"pending", &Census::pending},
    {"nodes", &Census::nodes},
    {"starting", &Census::starting}};

bool changes_over_time(const Replayed& result) {
  return result.trace.script || result.scenario.fleet->scales();
}

}  // namespace

TextTable node_groups_table(const Replayed& result) {
  if (result.run.fleet->groups.empty()) return {};
  TextTable table{
      {{"node group", "at first", "most", "at last", "added", "removed", "node-hours", "cost"}}};
  for (const GroupTotals& group : group_totals(result.trace, result.run)) {
    std::vector<std::string>& row = table.rows.emplace_back(1, group.name);
    for (const Amount count : {group.first, group.peak, group.last, group.added, group.removed}) {
      row.push_back(std::to_string(count));
    }
    row.push_back(fmt::format("{:.2f}", group.node_hours));
    row.push_back(group.cost > 0 ? fmt::format("{:.2f}", group.cost) : "-");
  }
  return table;
}

TextTable over_time_table(const Replayed& result) {
  if (!changes_over_time(result)) return {};
  TextTable table{{{"time (s)"}}, 0};
  for (const auto& column : kCensusColumns) table.rows[0].emplace_back(column.first);
  table.rows[0][1].insert(0, result.trace.script ? "pods " : "jobs ");
  for (const Census& census : censuses_of(result.trace, result.run, kCensusesPrinted)) {
    std::vector<std::string>& row = table.rows.emplace_back(1, std::to_string(census.time));
    for (const auto& column : kCensusColumns) row.push_back(std::to_string(census.*column.second));
  }
  return table;
}

std::vector<std::string> kept_notes(const Replayed& result) {
  std::vector<std::string> notes;
  for (const auto& [blocker, nodes] : result.run.fleet->kept) {
    notes.push_back(fmt::format("Little used for a time, but kept by {}: {}", blocker,
                                counted(std::ssize(nodes), "node")));
  }
  return notes;
}

void write_fleet(JsonWriter& json, const Replayed& result) {
  json.key("node_groups").begin_array();
  for (const GroupTotals& group : group_totals(result.trace, result.run)) {
    json.begin_object().member("name", group.name).member("first", group.first);
    json.member("peak", group.peak).member("last", group.last).member("added", group.added);
    json.member("removed", group.removed).member("node_hours", group.node_hours);
    json.member("cost", group.cost).end_object();
  }
  json.end_array().key("kept").begin_object();
  for (const auto& [blocker, nodes] : result.run.fleet->kept) json.member(blocker, nodes.size());
  json.end_object().key("over_time").begin_array();
  for (const Census& census : censuses_of(result.trace, result.run, kCensusesWritten)) {
    json.begin_object().member("time", census.time);
    for (const auto& [key, count] : kCensusColumns) json.member(key, census.*count);
    json.end_object();
  }
  json.end_array();
}

void add_fleet_section(ReportPage& page, const Replayed& result) {
  const Stretch stretch = fleet_stretch(result.trace, result.run);
  if (changes_over_time(result) && stretch.seconds() > 0) {
    const std::vector<Census> all = censuses_of(result.trace, result.run, ~std::size_t{0});
    const auto add_chart = [&](const std::string& title, std::size_t first, std::size_t count) {
      std::vector<Series> series;
      for (const auto& [name, level] : std::span(kCensusColumns).subspan(first, count)) {
        Timeline line({stretch.start, stretch.seconds()});
        for (std::size_t i = 0; i < all.size(); ++i) {
          line.add(static_cast<double>(all[i].time),
                   i + 1 < all.size() ? static_cast<double>(all[i + 1].time) : stretch.end,
                   static_cast<double>(all[i].*level));
        }
        series.push_back({std::string(name), line.means()});
      }
      page.heading(title);
      page.chart(time_chart(title, series, stretch.seconds(), false));
    };
    // The jobs that a long trace has created would dwarf those that run.
    result.trace.script ? add_chart("Pods over time", 0, 3) : add_chart("Jobs over time", 1, 2);
    add_chart("Nodes over time", 3, 2);
  }
  if (result.run.fleet->groups.empty()) return;
  page.heading("Node groups");
  page.table(node_groups_table(result));
  page.notes(kept_notes(result));
}

}  // namespace rq
