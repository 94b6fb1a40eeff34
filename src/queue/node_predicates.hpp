#pragma once

#include <memory>

#include "graph/graph.hpp"
#include "jobspec/request.hpp"

namespace rq {

/// Admits the nodes that both admit. Either may be null.
std::shared_ptr<const NodePredicate> both(std::shared_ptr<const NodePredicate> a,
                                          std::shared_ptr<const NodePredicate> b);

/// Admits the nodes at, above or below a vertex.
std::shared_ptr<const NodePredicate> in_line_with(const Graph& graph, SubsystemId subsystem,
                                                  VertexId vertex);

}  // namespace rq
