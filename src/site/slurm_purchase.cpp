#include "site/slurm_purchase.hpp"

#include "slurm/replay.hpp"
#include "slurm/resize.hpp"

namespace rq {

Scenario slurm_scenario_with(const slurm::Cluster& cluster, const Graph& machine,
                             std::span<const NodeGroupSpec> groups, const LoadOptions& options) {
  std::vector<std::string> models;
  std::vector<std::string> removed;
  for (const FoundGroup& group : find_groups({machine}, groups)) {
    if (group.models.empty()) {
      throw Error("a node that is described would be in no partition; copy one with like=NODE");
    }
    const auto size = static_cast<std::size_t>(group.size());
    for (std::size_t i = size; i < group.members.size(); ++i) {
      removed.push_back(machine.name(group.members[i]));
    }
    for (std::size_t i = group.members.size(); i < size; ++i) {
      models.push_back(machine.name(group.models[i % group.models.size()]));
    }
  }
  return slurm::scenario_of({slurm::resized(cluster.config, models, removed), cluster.accounting},
                            options);
}

}  // namespace rq
