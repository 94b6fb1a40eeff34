// The reader of each format of trace.
#pragma once

#include "graph/load_options.hpp"
#include "io/csv.hpp"
#include "traces/trace.hpp"

namespace rq {

/// Whether a time in seconds could as well be a date of 1990 to 2060 that a spreadsheet has saved
/// as its count of days, and what to say then.
inline bool may_be_day_number(double time) { return time > 32874 && time < 58807; }
inline constexpr std::string_view kDayNumberWarning =
    "its times are read as seconds, but look like a spreadsheet's day numbers; if they are dates, "
    "save them as 2024-03-01 14:30:00";

/// What splits the fields of an SWF job besides blanks, as a spreadsheet may have saved it: ',' or
/// ';' if the line has just enough of either, and otherwise ' '.
char swf_separator(std::string_view line);

/// Reads the Standard Workload Format: of each job its id, times, processors, queue and owner.
Trace read_swf(const Input& input, const TraceOptions& options);

/// Reads the output of Slurm's `sacct --parsable2` or `--parsable`.
Trace read_sacct(CsvTable& table);
Trace read_sacct_json(const Input& input);

/// Reads our own table of jobs, which needs only the columns `submit` and `run`.
Trace read_csv_trace(CsvTable& table);

/// openb is Alibaba's GPU cluster trace of 2023, with one table of pods and one of nodes. Each pod
/// wants one node, and runs for as long as it did between being scheduled and deleted.
Trace read_openb_pods(CsvTable& table);

bool is_openb_node_list(const Input& input);
/// Each node has divisible pools of millicores and MiB, and gpus that can be shared in thousandths.
Graph read_openb_nodes(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
