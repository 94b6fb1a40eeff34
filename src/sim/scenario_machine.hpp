// The machines that scenarios make, and what pools need to know of any.
#pragma once

#include <vector>

#include "graph/graph.hpp"
#include "sched/scenario_spec.hpp"

namespace rq {

/// Equal nodes or, without any, cores directly below the root. Memory is divisible.
Graph uniform_machine(const MachineSpec& spec, std::size_t max_vertices);

/// Adds copies of the last node, with its contents and properties, beside it.
void add_nodes(Graph& graph, Amount count, std::size_t max_vertices);
/// The same for any node. Each is named by the stem and its id. Returns them.
std::vector<VertexId> copy_node(Graph& graph, VertexId model, Amount count, std::string stem,
                                std::size_t max_vertices);
/// Adds nodes with the group's cpus, gpus, memory and labels below the root, and returns them.
std::vector<VertexId> add_described_nodes(Graph& graph, const NodeGroupSpec& group, Amount count,
                                          std::size_t max_vertices);

/// Of a node or of a machine, without what is down.
struct Holdings {
  VertexId vertex;
  double cpus = 0;
  Amount memory_mib = 0;
  Amount gpus = 0;
};

Holdings total_holdings(const Graph& graph);
/// In graph order, and only the nodes that have cpus.
std::vector<Holdings> holdings_by_node(const Graph& graph);

/// How much of this type is down, or below something that is.
Amount units_down(const Graph& graph, std::string_view type);

/// A copy without these nodes and their contents.
Graph without_nodes(const Graph& graph, const std::vector<VertexId>& nodes);
/// `new_ids` is as in Graph::without.
Graph without_nodes(const Graph& graph, const std::vector<VertexId>& nodes,
                    std::vector<VertexId>& new_ids);

}  // namespace rq
