// Counts the starts and ends in equal steps of time, and sorts only those of the few steps in which
// the peak could lie.
#include "sim/peak.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace rq {

std::size_t peak_overlap(std::span<const double> starts, std::span<const double> ends) {
  if (starts.empty()) return 0;
  struct Step {
    std::int32_t starts = 0;
    std::int32_t ends = 0;
    /// Under way when it begins.
    std::int32_t level = 0;
  };
  std::vector<Step> steps(starts.size() + 1);
  const double first = std::ranges::min(starts);
  const double scale = static_cast<double>(starts.size()) / (std::ranges::max(ends) - first);
  const auto step_of = [&](double time) -> Step& {
    return steps[static_cast<std::int64_t>((time - first) * scale)];
  };
  for (const double time : starts) ++step_of(time).starts;
  for (const double time : ends) ++step_of(time).ends;
  std::int32_t level = 0;
  std::int32_t peak = 0;
  for (Step& step : steps) {
    step.level = level;
    level += step.starts - step.ends;
    peak = std::max(peak, level);
  }

  std::vector<std::pair<double, std::int32_t>> changes;
  for (const auto& [times, change] : {std::pair(starts, 1), std::pair(ends, -1)}) {
    for (const double time : times) {
      const Step& step = step_of(time);
      if (step.level + step.starts > peak) changes.emplace_back(time, change);
    }
  }
  std::ranges::sort(changes);
  for (const auto& [time, change] : changes) peak = std::max(peak, step_of(time).level += change);
  return peak;
}

}  // namespace rq
