// Regular machines, for the tests that count what a search looks at.
#pragma once

#include "engine/engine.hpp"

namespace rq {

/// Each node has two sockets of 8 cores and a gpu.
inline Graph racks_of_nodes(int racks, int nodes_in_a_rack = 50) {
  Graph graph;
  const auto add = [&](VertexId parent, TypeId type, int id) {
    const std::string& name = graph.type_name(type);
    const VertexId v = graph.add_vertex(graph.add_kind({type, name, name, true, 1, ""}), id, -1);
    if (parent != kNoVertex) graph.add_edges(kContainment, parent, v);
    return v;
  };
  graph.set_root(kContainment, add(kNoVertex, kCluster, 0));
  for (int r = 0; r < racks; ++r) {
    const VertexId rack = add(0, kRack, r);
    for (int n = 0; n < nodes_in_a_rack; ++n) {
      const VertexId node = add(rack, kNode, nodes_in_a_rack * r + n);
      for (int s = 0; s < 2; ++s) {
        const VertexId socket = add(node, kSocket, s);
        for (int c = 0; c < 8; ++c) add(socket, kCore, 8 * s + c);
        add(socket, kGpu, s);
      }
    }
  }
  return graph;
}

}  // namespace rq
