// The way in to the readers of workloads.
#pragma once

#include "io/input.hpp"
#include "sim/outages.hpp"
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

/// Reads outages, drains and maintenance, and puts them on the trace's clock. Throws likewise.
Outages read_outages(const Input& input, const Trace& trace, Warnings& warnings);

}  // namespace rq
