#pragma once

#include <cstdint>
#include <vector>

#include "sched/queue_config.hpp"
#include "sim/trace.hpp"

namespace rq {

inline constexpr std::uint32_t kNoQueue = ~std::uint32_t{0};

/// Each job's queue, or kNoQueue. It is the one that the job names, if there is such a queue; or
/// else the one with the least `max-cpu` that covers its cpus; or else the default.
std::vector<std::uint32_t> route_jobs(const Trace& trace, const QueueConfig& config,
                                      Warnings& warnings);

}  // namespace rq
