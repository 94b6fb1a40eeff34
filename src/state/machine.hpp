#pragma once

#include "state/saved.hpp"

namespace rq::saved {

Machine machine_of(const Graph& graph);
/// Throws if it is no graph, or is past the limit.
Graph graph_of(const Machine& machine, std::size_t max_vertices);

}  // namespace rq::saved
