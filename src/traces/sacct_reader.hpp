#pragma once

#include "io/csv_table.hpp"
#include "traces/trace.hpp"

namespace rq {

/// Reads the output of Slurm's `sacct --parsable2` or `--parsable`.
Trace read_sacct(CsvTable& table);

}  // namespace rq
