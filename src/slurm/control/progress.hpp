// What has become of a controller's jobs since they were taken in, as plain values.
#pragma once

#include "slurm/control/fair_share.hpp"
#include "slurm/control/job.hpp"

namespace rq::slurm {

/// The members are those of Job.
struct JobProgress {
  JobId id = 0;
  Job::State state = Job::kPending;
  Job::Wait wait = Job::kUntried;
  std::uint32_t preemptions = 0;
  Time begin = 0;
  Time accrue = 0;
  Time start = 0;
  Time deadline = 0;
  Time end = 0;
  std::size_t bid = 0;
  Allocation allocation = {};
  Tres tres = {};
  /// If it is in the line: its priority in each partition where it has a place.
  std::vector<std::pair<std::size_t, Amount>> places = {};
};

/// The members are those of Controller.
struct Progress {
  std::vector<JobProgress> jobs = {};
  std::vector<JobId> parked = {};
  std::vector<FairShare::Meter> meters = {};
  std::vector<double> factors = {};
  JobId last_id = 0;
  Time next_release = 0;
  Time reviewed_at = 0;
  Time acted_at = 0;
  Time last_backfill = 0;
  Time next_full_pass = 0;
  bool wants_main = false;
  bool wants_backfill = false;
  bool is_contended = false;
};

}  // namespace rq::slurm
