// Answers that come of running a copy of the controller ahead. Running jobs are taken to last
// until their limits, and no other job to arrive.
#pragma once

#include "slurm/control/controller.hpp"

namespace rq::slurm {

/// What would become of the job if it were submitted now, and what would start it sooner.
Advice advise(const Controller& controller, const JobOptions& options, const std::string& user);

/// Of these jobs or, without any, of all. A forecast has only those that wait, by their starts.
QueueView view_queue(const Controller& controller, std::span<const JobId> ids, bool is_forecast);

/// "12", or "12_3" for a task of an array.
std::string label_of(const Job& job);
std::string_view state_name(const Job& job);

}  // namespace rq::slurm
