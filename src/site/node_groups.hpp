// Finds the nodes that a group has on a machine of any kind, and gives it more or fewer.
#pragma once

#include "graph/load_options.hpp"
#include "sim/fleet.hpp"

namespace rq {

struct FoundGroup {
  NodeGroupSpec spec;
  /// Those with a job that does not go with its node come first, and are the `occupied`.
  std::vector<VertexId> members = {};
  std::size_t occupied = 0;
  /// New nodes are copies of these in turn. Empty if the group describes them.
  std::vector<VertexId> models = {};

  /// How many nodes it has at the start.
  Amount size() const {
    return spec.nodes.value_or(std::max<Amount>(std::ssize(members), spec.least));
  }
};

/// Throws, with the group's place, if it means nothing on this machine.
std::vector<FoundGroup> find_groups(const Snapshot& machine, std::span<const NodeGroupSpec> specs);
/// These, and then a group for each node pool of a cluster that is not among them.
std::vector<NodeGroupSpec> with_pools(const Graph& graph, std::vector<NodeGroupSpec> specs);
/// An offer for each kind of node that the machine has.
std::vector<NodeGroupSpec> kinds_of_node(const Graph& graph);

/// Adds so many that are down.
std::vector<VertexId> add_spare_nodes(Snapshot& machine, const FoundGroup& group, Amount count,
                                      const LoadOptions& options);
/// Brings each group to its size. With an autoscaler, those that it scales get their spare nodes.
std::vector<NodeGroup> lay_out(Snapshot& machine, std::span<const NodeGroupSpec> specs,
                               bool has_autoscaler, const LoadOptions& options);

/// A root with nothing below it.
Graph empty_machine(bool is_cluster);

}  // namespace rq
