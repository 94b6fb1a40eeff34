// Which nodes an autoscaler would add to a machine for what does not fit on it.
#pragma once

#include "sim/scale_up.hpp"
#include "site/node_groups.hpp"
#include "site/results.hpp"

namespace rq {

/// A copy of a machine and its jobs, with room for its groups to grow.
class GrowingMachine {
 public:
  /// No group needs more nodes than there are `tasks`.
  GrowingMachine(const Engine& engine, std::span<const NodeGroupSpec> groups,
                 const AutoscalerSpec& autoscaler, Amount tasks, const LoadOptions& options);

  Engine& engine() { return *engine_; }
  /// Adds nodes until the packing is complete. The result counts those of earlier calls too. If it
  /// never is, none are added.
  Growth grow_for(const Packer& pack);

 private:
  struct Group {
    NodeGroupSpec spec;
    std::vector<VertexId> spare;
    std::size_t added = 0;
  };

  void set_added(Group& group, std::size_t count);

  std::vector<Expander> expanders_;
  std::vector<Group> groups_;
  bool is_cut_short_ = false;
  std::optional<Engine> engine_;
  std::mt19937_64 chance_{1};
};

/// For each workload that did not fit and could; `checked` is what came of them without growth.
std::vector<std::optional<Growth>> growth_for(GrowingMachine& machine,
                                              std::vector<kube::WorkloadRequest> workloads,
                                              std::span<const kube::CheckedWorkload> checked);
Growth growth_for(GrowingMachine& machine, Request request);

}  // namespace rq
