#pragma once

#include <string>
#include <string_view>

#include "engine/explain.hpp"
#include "site/job_history.hpp"

namespace rq {

/// Whole lines, of which the first is "JOBSPEC: VERDICT". The history names the pods in the way.
std::string explanation_text(std::string_view jobspec, const Explanation& explanation,
                             const JobHistory& history);

}  // namespace rq
