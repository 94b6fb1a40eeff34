// Ways to group a run's jobs: by user, account, QOS, queue, size, length and month.
#pragma once

#include "sim/scenario.hpp"

namespace rq {

struct Groups {
  /// Sizes, lengths and months rise; of the others, those with most jobs come first.
  std::vector<std::string> names;
  /// For each job, an index into them.
  std::vector<std::uint32_t> of_job;
};

std::span<const std::string_view> grouping_names();

/// Throws if there is no such grouping.
Groups group_jobs(const Trace& trace, const ScenarioRun& run, std::string_view by);

}  // namespace rq
