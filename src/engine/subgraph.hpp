// Carves a machine for a nested instance out of an engine's.
#pragma once

#include "engine/engine.hpp"

namespace rq {

/// A placement as a machine of its own: what it prints, all that lies below an exclusive vertex of
/// which no child is printed, and of a divisible pool just its part.
Graph subgraph(const Engine& engine, const Placement& placement);

/// The nodes that are up and that no job holds any of, now or later, in graph order.
std::vector<VertexId> idle_nodes(const Engine& engine);

}  // namespace rq
