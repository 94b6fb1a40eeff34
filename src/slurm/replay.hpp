// A trace under a Slurm cluster's own rules.
#pragma once

#include "graph/load_options.hpp"
#include "sim/scenario.hpp"

namespace rq::slurm {

struct Cluster;

/// The machine starts empty and with every node up, and the accounts with no past usage.
Scenario scenario_of(const Cluster& cluster, const LoadOptions& options);

/// Takes out the remarks that say of a trace that its QOS and priorities are ignored.
void drop_remarks_on_priority(Trace& trace);

}  // namespace rq::slurm
