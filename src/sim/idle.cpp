#include "sim/idle.hpp"

#include <algorithm>

namespace rq {

std::vector<IdleSpell> idle_spells(const Trace& trace, const ScenarioRun& run, std::size_t type) {
  struct Change {
    double time;
    double units;
    int waiting;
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

  const auto whole = static_cast<double>(std::max<Amount>(run.capacity[type].units, 1));
  std::vector<IdleSpell> spells;
  Change level{0, 0, 0};
  for (const Change& change : changes) {
    if (level.waiting > 0 && change.time > level.time) {
      spells.push_back({level.time, change.time, std::max(1 - level.units / whole, 0.0)});
    }
    level = {change.time, level.units + change.units, level.waiting + change.waiting};
  }
  return spells;
}

}  // namespace rq
