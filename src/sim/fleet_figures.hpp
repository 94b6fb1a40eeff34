// What a run's node groups came to: nodes, hours and cost.
#pragma once

#include "sim/fleet.hpp"
#include "sim/summary.hpp"

namespace rq {

struct GroupTotals {
  std::string name;
  Amount first = 0;
  Amount peak = 0;
  Amount last = 0;
  Amount added = 0;
  Amount removed = 0;
  /// A node is paid for from its order.
  double node_hours = 0;
  double cost = 0;
};

/// A time through which the machine had so much of a type.
struct CapacitySpell {
  Time start;
  Time end;
  Amount units;
};

/// These two are for any run. Without a fleet, there is one spell.
std::vector<CapacitySpell> capacity_over_time(const ScenarioRun& run, std::size_t type);
/// By type: all that there was to use.
std::vector<double> unit_seconds_within(const ScenarioRun& run, Stretch stretch);

/// The time that the figures of a run with a fleet cover.
Stretch fleet_stretch(const Trace& trace, const ScenarioRun& run);
/// The censuses within that time, of which the first is as things stood at its start. If there are
/// more than `most`, those in force at up to so many round times, and the last.
std::vector<FleetHistory::Census> censuses_of(const Trace& trace, const ScenarioRun& run,
                                              std::size_t most);
std::vector<GroupTotals> group_totals(const Trace& trace, const ScenarioRun& run);

void add_fleet_figures(const Trace& trace, const ScenarioRun& run, Summary& summary);

}  // namespace rq
