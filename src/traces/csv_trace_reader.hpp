#pragma once

#include "io/csv_table.hpp"
#include "traces/trace.hpp"

namespace rq {

/// Reads our own table of jobs, which needs only the columns `submit` and `run`.
Trace read_csv_trace(CsvTable& table);

}  // namespace rq
