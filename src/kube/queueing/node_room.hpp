// What is free on each node of a cluster, by arithmetic alone, with changes that book nothing.
#pragma once

#include "engine/engine.hpp"
#include "kube/resources.hpp"

namespace rq::kube {

/// Empty if the node has none of that type.
std::optional<Place> pool_of(const Tree& tree, VertexId node, std::string_view type);

class NodeRoom {
 public:
  /// The ledger must not change while this is in use.
  explicit NodeRoom(const Engine& engine) : engine_(&engine) {}

  /// Those that are up and that the filters admit, in graph order.
  std::vector<VertexId> nodes(const FilterPtr& filter) const;
  Amount pods_that_fit(VertexId node, std::span<const Units> pod) const;
  /// A negative number of pods leaves.
  void take(VertexId node, std::span<const Units> pod, Amount pods);

 private:
  const Engine* engine_;
  std::map<Place, Amount> taken_;
};

}  // namespace rq::kube
