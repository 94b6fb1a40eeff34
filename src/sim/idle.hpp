// What lay idle while jobs waited.
#pragma once

#include "sim/scenario.hpp"

namespace rq {

/// A time through which some job that counts was in a queue, and so much of a type was not held.
struct IdleSpell {
  double start;
  double end;
  /// From 0 to 1.
  double share;
};

/// For `run.capacity[type]`, by start.
std::vector<IdleSpell> idle_spells(const Trace& trace, const ScenarioRun& run, std::size_t type);

}  // namespace rq
