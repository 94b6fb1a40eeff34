#include "sim/fleet_figures.hpp"

#include <algorithm>
#include <cmath>

namespace rq {
namespace {

double seconds_within(Stretch stretch, Time from, Time to) {
  return Stretch{std::max(stretch.start, static_cast<double>(from)),
                 std::min(stretch.end, static_cast<double>(to))}
      .seconds();
}

/// The shortest time of at least so many seconds that reads well on a clock.
Time round_step(Time least) {
  constexpr Time kDay = 86400;
  for (const Time step :
       {1, 2, 5, 10, 20, 30, 60, 120, 180, 300, 600, 900, 1800, 3600, 7200, 21600, 43200}) {
    if (step >= least) return step;
  }
  return divide_rounding_up(least, kDay) * kDay;
}

void add_start_up_wait(const ScenarioRun& run, Metrics& metrics, bool is_all) {
  std::vector<double> waits;
  for (std::size_t index = 0; index < run.jobs.size(); ++index) {
    const ScenarioRun::Job& job = run.jobs[index];
    if (job.is_counted && job.ran_to_its_end() &&
        (is_all || run.queues[job.queue] == metrics.name)) {
      waits.push_back(static_cast<double>(run.fleet->start_up_waits[index]));
    }
  }
  metrics.figures.push_back({"mean_start_up_wait", "mean wait for nodes to start (s)",
                             Figure::Unit::kSeconds, mean_of(waits), 0});
}

}  // namespace

std::vector<CapacitySpell> capacity_over_time(const ScenarioRun& run, std::size_t type) {
  std::vector<CapacitySpell> spells = {{-kHorizon, kUnbounded, run.capacity[type].units}};
  if (!run.fleet) return spells;
  spells.front().units -= run.fleet->peak_growth[type];
  std::map<Time, Amount> changes;
  for (const FleetHistory::Spell& node : run.fleet->spells) {
    if (node.units.empty()) continue;
    if (node.ready != -kHorizon) changes[node.ready] += node.units[type];
    if (node.gone != kUnbounded) changes[node.gone] -= node.units[type];
  }
  for (const auto& [time, units] : changes) {
    spells.back().end = time;
    spells.push_back({time, kUnbounded, spells.back().units + units});
  }
  return spells;
}

std::vector<double> unit_seconds_within(const ScenarioRun& run, Stretch stretch) {
  std::vector<double> all(run.capacity.size());
  for (std::size_t type = 0; type < all.size(); ++type) {
    for (const CapacitySpell& spell : capacity_over_time(run, type)) {
      all[type] +=
          static_cast<double>(spell.units) * seconds_within(stretch, spell.start, spell.end);
    }
  }
  return all;
}

Stretch fleet_stretch(const Trace& trace, const ScenarioRun& run) {
  if (trace.window) return stretch_of(trace, run);
  Window span = run.fleet->span;
  if (trace.script && !run.was_interrupted) span.end = trace.script_end();
  return {static_cast<double>(span.start), static_cast<double>(span.end)};
}

std::vector<FleetHistory::Census> censuses_of(const Trace& trace, const ScenarioRun& run,
                                              std::size_t most) {
  using Census = FleetHistory::Census;
  const Stretch stretch = fleet_stretch(trace, run);
  const std::vector<Census>& all = run.fleet->censuses;
  if (all.empty() || stretch.end < stretch.start) return {};
  const auto in_force_at = [&](Time time) {
    return std::max(std::ranges::upper_bound(all, time, {}, &Census::time), all.begin() + 1) - 1;
  };
  // A script ends by deleting all that is left, which the figures leave out.
  const auto start = static_cast<Time>(stretch.start);
  const Time end = std::max(start, static_cast<Time>(stretch.end) - (trace.script ? 1 : 0));
  std::vector<Census> some(in_force_at(start), in_force_at(end) + 1);
  some.front().time = start;
  if (some.size() <= most) return some;
  const Census last = some.back();
  const Time step = round_step(divide_rounding_up(last.time - start, static_cast<Time>(most - 1)));
  some.clear();
  for (Time time = start; time < last.time; time += step) {
    some.emplace_back(*in_force_at(time)).time = time;
  }
  some.push_back(last);
  return some;
}

std::vector<GroupTotals> group_totals(const Trace& trace, const ScenarioRun& run) {
  const Stretch stretch = fleet_stretch(trace, run);
  const FleetHistory& history = *run.fleet;
  std::vector<GroupTotals> all(history.groups.size());
  std::vector<std::vector<std::pair<Time, Amount>>> changes(all.size());
  for (const FleetHistory::Spell& spell : history.spells) {
    const auto ready = static_cast<double>(spell.ready);
    const auto gone = static_cast<double>(spell.gone);
    GroupTotals& totals = all[spell.group];
    totals.node_hours += seconds_within(stretch, spell.ordered, spell.gone) / 3600;
    if (gone < stretch.start || ready > stretch.end) continue;
    ++(ready < stretch.start ? totals.first : totals.added);
    ++(gone <= stretch.end ? totals.removed : totals.last);
    changes[spell.group].insert(changes[spell.group].end(), {{spell.ready, 1}, {spell.gone, -1}});
  }
  for (std::size_t group = 0; group < all.size(); ++group) {
    all[group].name = history.groups[group].name;
    all[group].cost = all[group].node_hours * history.groups[group].hourly_price;
    std::ranges::sort(changes[group]);
    Amount nodes = 0;
    for (const auto& [time, step] : changes[group]) {
      all[group].peak = std::max(all[group].peak, nodes += step);
    }
  }
  return all;
}

void add_fleet_figures(const Trace& trace, const ScenarioRun& run, Summary& summary) {
  using enum Figure::Unit;
  if (run.fleet->groups.empty()) return;

  add_start_up_wait(run, summary.overall, true);
  for (Metrics& queue : summary.queues) add_start_up_wait(run, queue, false);

  GroupTotals sum;
  for (const GroupTotals& group : group_totals(trace, run)) {
    sum.node_hours += group.node_hours;
    sum.cost += group.cost;
  }
  for (const FleetHistory::Census& census : censuses_of(trace, run, ~std::size_t{0})) {
    sum.peak = std::max(sum.peak, census.nodes);
  }
  summary.overall.figures.insert(
      summary.overall.figures.end(),
      {{"peak_nodes", "most nodes at once", kCount, static_cast<double>(sum.peak)},
       {"node_hours", "node-hours of the groups", kRatio, sum.node_hours},
       {"cost", "cost", kRatio, sum.cost, 0},
       {"moved", "moved off nodes that went", kCount, static_cast<double>(run.fleet->moved), 0}});
}

}  // namespace rq
