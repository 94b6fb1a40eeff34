#pragma once

#include <string>

#include "report/chart.hpp"
#include "sim/scenario.hpp"

namespace rq {

std::span<const ValueClass> wait_classes();

struct GanttChart {
  std::int64_t lanes_used;
  /// Empty if no lane was used.
  std::string markup;
};

/// Which of a band's lanes each job held when, coloured by its wait. Few jobs are boxes that name
/// themselves under the pointer; many are one picture, whose size does not grow with them.
GanttChart gantt_chart(const Trace& trace, const ScenarioRun& run, const ScenarioRun::Band& band,
                       Period period);

}  // namespace rq
