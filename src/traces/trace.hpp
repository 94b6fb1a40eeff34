// The way in to the readers of workloads.
#pragma once

#include "io/input.hpp"
#include "sim/trace.hpp"

namespace rq {

struct TraceOptions {
  /// For sacct output without a header: its columns, split by ',' or '|'.
  std::string columns = {};
  /// Jobs wider than the header's machine are left out, unless they are to run on another.
  bool keep_oversized = false;
};

/// Reads a workload, whose format is told from the content. Throws with file, line and cause.
Trace read_trace(const Input& input, const TraceOptions& options = {});

}  // namespace rq
