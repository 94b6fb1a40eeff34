#pragma once

#include <span>
#include <string>

#include "site/results.hpp"

// Each report is one HTML page that needs no other file and runs no script. Its size does not grow
// with the number of jobs.
namespace rq {

std::string replay_report(const Replayed& result);

std::string comparison_report(const Trace& trace, std::span<const Compared> scenarios);

}  // namespace rq
