#pragma once

#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

namespace rq {

/// Reads one node's hwloc XML, and puts the node below a cluster.
Graph read_hwloc(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
