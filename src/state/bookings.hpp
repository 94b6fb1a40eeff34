#pragma once

#include "state/cluster.hpp"

namespace rq::saved {

/// Gives an instance the engine's machine, settings, bookings and weights.
void save_engine(const Engine& engine, ClusterWriter& cluster, Instance& instance);
/// Gives them back to an engine that has the instance's graph and no jobs. Throws if they do not
/// fit it.
void restore_engine(const Instance& instance, Time now, const ClusterReader& cluster,
                    Engine& engine);

}  // namespace rq::saved
