#pragma once

#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

namespace rq {

/// Reads a GRUG recipe and expands it. The roots stay, whatever the allowlist says.
Graph read_grug(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
