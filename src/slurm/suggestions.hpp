// What a job could ask for instead, so as to start sooner.
#pragma once

#include "slurm/control/controller.hpp"

namespace rq::slurm {

/// The least changes, each to one option, with which the job starts before `baseline`. `limit` is
/// its time limit once the defaults apply.
std::vector<Suggestion> suggest(const Controller& controller, const JobOptions& options,
                                const std::string& user, Time limit, Time baseline);

}  // namespace rq::slurm
