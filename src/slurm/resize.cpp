#include "slurm/resize.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"

namespace rq::slurm {

Config resized(const Config& config, std::span<const std::string> models,
               std::span<const std::string> removed) {
  const auto index_of = [&](const std::string& name) {
    const std::optional<std::size_t> node = config.find_node(name);
    if (!node) throw Error("Slurm has no node " + quote_briefly(name));
    return *node;
  };
  NodeSet kept = ~config.no_nodes();
  for (const std::string& name : removed) kept.reset(index_of(name));
  // Each name with the node that it is, or is like.
  std::vector<std::pair<std::string, std::size_t>> nodes;
  for_each_node(kept, [&](std::size_t n) { nodes.emplace_back(config.nodes[n].name, n); });
  for (const std::string& model : models) {
    nodes.emplace_back(fmt::format("{}-new{}", model, nodes.size()), index_of(model));
  }
  std::ranges::sort(nodes, precedes_naturally, &std::pair<std::string, std::size_t>::first);

  Config changed = config;
  changed.nodes.clear();
  for (const auto& [name, like] : nodes) changed.nodes.emplace_back(config.nodes[like]).name = name;
  const auto follow = [&](NodeSet& set) {
    NodeSet wider(nodes.size());
    for (std::size_t n = 0; n < nodes.size(); ++n) wider[n] = set[nodes[n].second];
    set = std::move(wider);
  };
  for (Partition& partition : changed.partitions) follow(partition.nodes);
  for (Switch& one : changed.switches) follow(one.nodes);
  changed.count_up();
  return changed;
}

}  // namespace rq::slurm
