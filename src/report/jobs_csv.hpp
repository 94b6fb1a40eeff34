#pragma once

#include <functional>
#include <string_view>

#include "sim/scenario.hpp"

namespace rq {

/// Writes a line for each job, in Batsim's 17 columns, piece by piece. Unfinished jobs, for which
/// Batsim has no state, are left out. No cell starts as a spreadsheet's formula does.
void write_jobs_csv(const Trace& trace, const ScenarioRun& run, bool with_causes,
                    const std::function<void(std::string_view)>& write);

}  // namespace rq
