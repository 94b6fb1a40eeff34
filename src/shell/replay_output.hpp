#pragma once

#include <span>

#include "io/output.hpp"
#include "sim/compare.hpp"

// What `replay` and `compare` print, for people and for scripts.
namespace rq {

void print_replay(Output& out, const Trace& trace, const Scenario& scenario, const ScenarioRun& run,
                  const Summary& summary);
void print_replay_json(Output& out, const Trace& trace, const Scenario& scenario,
                       const ScenarioRun& run, const Summary& summary);

void print_comparison(Output& out, const Trace& trace, std::span<const Compared> scenarios);
void print_comparison_json(Output& out, const Trace& trace, std::span<const Compared> scenarios,
                           std::uint64_t first_seed);

}  // namespace rq
