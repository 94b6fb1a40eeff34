#pragma once

#include <memory>

#include "graph/graph.hpp"
#include "request/request.hpp"

namespace rq {

/// Admits the nodes that both admit. Either may be null.
std::shared_ptr<const NodeFilter> both(std::shared_ptr<const NodeFilter> a,
                                       std::shared_ptr<const NodeFilter> b);

/// Admits the nodes at, above or below a vertex.
std::shared_ptr<const NodeFilter> in_line_with(const Graph& graph, SubsystemId subsystem,
                                               VertexId vertex);

}  // namespace rq
