#pragma once

#include "live/live_machine.hpp"
#include "live/options.hpp"

// Each of these serves until SIGTERM or SIGINT, and must be called before any thread is started.
// They throw if the service cannot start.

namespace rq::service {

void serve_machine(const Options& options, Instance& instance, Log& log);
void serve_cluster(const Options& options, MachineRecipe recipe, Log& log);

}  // namespace rq::service
