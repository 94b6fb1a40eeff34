// A cluster with more or fewer nodes, for a plan.
#pragma once

#include "slurm/config.hpp"

namespace rq::slurm {

/// Each of `models` gets one copy, with its features, in its partitions and under its switches.
/// Throws if a name is no node's.
Config resized(const Config& config, std::span<const std::string> models,
               std::span<const std::string> removed);

}  // namespace rq::slurm
