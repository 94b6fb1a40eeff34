#pragma once

#include "live/live_machine.hpp"
#include "live/options.hpp"
#include "site/site.hpp"

// Each of these serves until SIGTERM or SIGINT, and must be called before any thread is started.
// They throw if the service cannot start.

namespace rq::service {

void serve_machine(const Options& options, Site& site, Log& log);
void serve_cluster(const Options& options, MachineRecipe recipe, Log& log);

}  // namespace rq::service
