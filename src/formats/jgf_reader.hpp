#pragma once

#include "base/input.hpp"
#include "formats/load_options.hpp"
#include "graph/graph.hpp"

namespace rq {

/// Reads the formats `jgf` and `jgf_shorthand`, or the graph under an R's `scheduling` key.
Graph read_jgf(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
