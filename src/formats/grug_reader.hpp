#pragma once

#include "base/input.hpp"
#include "formats/load_options.hpp"
#include "graph/graph.hpp"

namespace rq {

/// Reads a GRUG recipe and expands it. The roots stay, whatever the allowlist says.
Graph read_grug(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
