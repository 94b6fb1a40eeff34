#include "slurm/select/room.hpp"

namespace rq::slurm {

NodeSet nodes_of(const Allocation& allocation, const Config& config) {
  NodeSet nodes = config.no_nodes();
  for (const NodeShare& share : allocation) nodes.set(share.node);
  return nodes;
}

Tres tres_of(const Allocation& allocation, const Config& config) {
  Tres tres = {{"cpu", 0}, {"mem", 0}, {"node", std::ssize(allocation)}};
  for (const NodeShare& share : allocation) {
    const Node& node = config.nodes[share.node];
    tres["cpu"] += share.counted_cpus(node.threads);
    tres["mem"] += share.memory;
    for (std::size_t g = 0; g < share.gres.size(); ++g) add_gres(tres, node.gres[g], share.gres[g]);
  }
  return tres;
}

Room::Room(const Config& config) : open_(~config.no_nodes()) {
  for (const Node& node : config.nodes) {
    free_.push_back({node.cores, node.memory, gres_.size()});
    for (const Gres& gres : node.gres) gres_.push_back(gres.count);
  }
}

}  // namespace rq::slurm
