#pragma once

#include "graph/load_options.hpp"
#include "io/csv_table.hpp"
#include "traces/trace.hpp"

// The two tables of Alibaba's GPU cluster trace of 2023.
namespace rq {

/// Each pod wants one node, and runs for as long as it did between being scheduled and deleted.
Trace read_openb_pods(CsvTable& table);

bool is_openb_node_list(const Input& input);
/// Each node has divisible pools of millicores and MiB, and gpus that can be shared in thousandths.
Graph read_openb_nodes(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
