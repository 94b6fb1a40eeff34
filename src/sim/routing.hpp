// Which of a scenario's queues each job of a trace goes to, and under which it is reported.
#pragma once

#include "sim/scenario.hpp"

namespace rq {

/// Each job's queue, or kNoQueue. It is the one that the job names, if there is such a queue; or
/// else the one with the least `max-cpu` that covers its cpus; or else the default.
std::vector<std::uint32_t> route_jobs(const Trace& trace, const QueueConfig& config,
                                      Warnings& warnings);

/// Gives a new run its queues and its jobs.
void name_queues(const Trace& trace, const QueueConfig& config,
                 std::span<const std::uint32_t> routes, ScenarioRun& run);

}  // namespace rq
