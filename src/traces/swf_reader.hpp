#pragma once

#include "traces/trace.hpp"

namespace rq {

/// Reads the Standard Workload Format: of each job its id, times, processors and queue.
Trace read_swf(const Input& input, const TraceOptions& options);

}  // namespace rq
