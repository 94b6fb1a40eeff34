#include "sim/idle.hpp"

#include <algorithm>

#include "sim/fleet_figures.hpp"

namespace rq {

std::vector<IdleSpell> idle_spells(const Trace& trace, const ScenarioRun& run, std::size_t type) {
  struct Change {
    double time;
    double units;
    int waiting;
    Amount capacity = 0;
  };
  std::vector<Change> changes;
  const auto add = [&](double start, double end, double units, int waiting) {
    if (end <= start) return;
    changes.push_back({start, units, waiting});
    changes.push_back({end, -units, -waiting});
  };
  for (const ScenarioRun::Use& use : run.uses) {
    if (use.type == type) add(use.start, use.end, use.units, 0);
  }
  for (std::size_t job = 0; job < run.jobs.size(); ++job) {
    if (!run.jobs[job].is_counted) continue;
    add(static_cast<double>(trace.jobs[job].arrival), run.jobs[job].start, 0, 1);
  }
  for (const LostRun& lost : run.lost_runs) {
    if (!run.jobs[lost.job].is_counted || run.jobs[lost.job].start < 0) continue;
    add(static_cast<double>(lost.start), static_cast<double>(lost.end), 0, -1);
  }
  std::ranges::sort(changes, {}, &Change::time);
  const std::ptrdiff_t of_jobs = std::ssize(changes);
  Amount before = 0;
  for (const CapacitySpell& spell : capacity_over_time(run, type)) {
    changes.push_back({static_cast<double>(spell.start), 0, 0, spell.units - before});
    before = spell.units;
  }
  std::ranges::inplace_merge(changes, changes.begin() + of_jobs, {}, &Change::time);

  std::vector<IdleSpell> spells;
  Change level{0, 0, 0};
  for (const Change& change : changes) {
    if (level.waiting > 0 && change.time > level.time) {
      const auto whole = static_cast<double>(level.capacity);
      const double share = whole > 0 ? std::max(1 - level.units / whole, 0.0) : 0;
      spells.push_back({level.time, change.time, share});
    }
    level = {change.time, level.units + change.units, level.waiting + change.waiting,
             level.capacity + change.capacity};
  }
  return spells;
}

}  // namespace rq
