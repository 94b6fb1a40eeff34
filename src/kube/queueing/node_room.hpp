// What is free on each node of a cluster, by arithmetic alone, with changes that book nothing.
#pragma once

#include "engine/engine.hpp"
#include "kube/resources.hpp"

namespace rq::kube {

inline Place first_of(const Tree& tree, const Group& pools) {
  const Part& part = tree.parts(pools).front();
  return {part.word, lowest_bit(part.mask)};
}

/// Empty if the node has none of that type.
std::optional<Place> pool_of(const Tree& tree, VertexId node, std::string_view type);

/// It is down, or a job holds it whole.
inline bool is_closed(const Holds& holds, Place place, Window window) {
  return has(holds.down(place.word) | holds.held(place.word, window), place.bit);
}

/// It has resources, and neither it nor anything above it is closed.
inline bool is_open_node(const Tree& tree, const Holds& holds, Place node, Window window) {
  return tree.is_branch(node) &&
         !tree.any_on_way_to(node, [&](Place p) { return is_closed(holds, p, window); });
}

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
