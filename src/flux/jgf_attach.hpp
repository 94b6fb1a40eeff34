#pragma once

#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

namespace rq {

/// Adds the file's vertices and edges that `graph` lacks; a vertex is known by its path and rank.
/// Existing vertices and kinds keep their ids. If it throws, `graph` may be half changed.
void attach_jgf(Graph& graph, const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
