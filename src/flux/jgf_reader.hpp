#pragma once

#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

namespace rq {

/// Reads the formats `jgf` and `jgf_shorthand`, or the graph under an R's `scheduling` key.
Graph read_jgf(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
