#pragma once

#include "formats/csv_table.hpp"
#include "formats/trace.hpp"

namespace rq {

/// Reads the output of Slurm's `sacct --parsable2` or `--parsable`.
Trace read_sacct(CsvTable& table);

}  // namespace rq
