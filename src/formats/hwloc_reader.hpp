#pragma once

#include "base/input.hpp"
#include "formats/load_options.hpp"
#include "graph/graph.hpp"

namespace rq {

/// Reads one node's hwloc XML, and puts the node below a cluster.
Graph read_hwloc(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
