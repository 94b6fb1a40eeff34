#pragma once

#include <string>

#include "replay/chart.hpp"
#include "replay/scenario.hpp"

namespace rq {

/// Waits fall in classes, each with its colour.
struct WaitClass {
  double up_to;
  std::string_view label;
  std::string_view colour;
};

std::span<const WaitClass> wait_classes();
std::size_t wait_class_of(double seconds);

/// Which lanes each job held when, from `origin` on, coloured by its wait. Few jobs are boxes that
/// name themselves under the pointer; many are one picture, whose size does not grow with them.
std::string gantt_chart(const Trace& trace, const ScenarioRun& run, double origin, double seconds);

}  // namespace rq
