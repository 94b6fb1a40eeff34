#pragma once

#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

namespace rq {

/// Builds cluster0, a node for each rank of an R's `execution`, and the nodes' children. Warns if
/// the R also has a graph under `scheduling`, which only read_jgf reads.
Graph read_rv1exec(const Input& input, const LoadOptions& options, Warnings& warnings);

/// The same without that warning.
Graph read_rv1exec_force(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
