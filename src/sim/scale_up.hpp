// How many nodes of which group to add for what waits. The bin packing is the matcher's own, on the
// machine with some spare nodes up, so every rule that holds for a placement holds for the
// estimate.
#pragma once

#include <random>

#include "sim/fleet.hpp"

namespace rq {

/// What came of booking all that waits.
struct Packing {
  Amount tasks = 0;
  /// Nothing was left out for want of room.
  bool is_complete = false;
  /// In use on the whole machine, in the units of its pools.
  Amount cores = 0;
  Amount memory = 0;

  /// Notes what is in use, so it must be made before the bookings are taken back.
  Packing(const Engine& engine, Amount placed, bool has_all);
};

/// Books what waits, and takes it back.
using Packer = std::function<Packing()>;

/// The nodes that a group could still add, which are down, in the order in which it would.
struct Headroom {
  const NodeGroupSpec* spec;
  std::span<const VertexId> nodes;
};

/// One step of an autoscaler: for each group, how many nodes to add. That is the fewest of one
/// group that give all the help which it can, or a mix if none helps alone. It leaves the engine as
/// it was.
std::vector<std::size_t> scale_up(Engine& engine, std::span<const Headroom> groups,
                                  std::span<const Expander> expanders, const Packer& pack,
                                  std::mt19937_64& random);

/// By type, all that a node has.
std::vector<Amount> units_of_node(Engine& engine, VertexId node);

}  // namespace rq
