// Batch scripts, and options as they are typed after `sbatch`.
#pragma once

#include "io/input.hpp"
#include "slurm/job_options.hpp"

namespace rq::slurm {

/// The most jobs that a cluster may have at once, with each task of an array as one.
inline constexpr Amount kMaxJobs = 2'000'000;

bool is_batch_script(std::string_view text);

/// The #SBATCH lines of the script, if there is one, and then what was typed. Throws, with file and
/// line, where sbatch itself would stop.
JobOptions read_job_options(const Input* script, std::string_view typed = "");

// The rest throw with the cause alone.

struct JobArray {
  std::vector<Amount> tasks;
  /// How many may run at once, or 0.
  Amount throttle = 0;
};
/// "0-11:2,20%4"
JobArray parse_array(std::string_view text);

struct Dependency {
  enum Kind { kAfter, kAfterAny, kAfterOk, kAfterNotOk, kAfterCorresponding, kSingleton, kFailed };
  struct Condition {
    Kind kind;
    std::int64_t job = 0;
    /// Of an array, or -1 for all.
    Amount task = -1;
    Time delay = 0;
  };

  std::vector<Condition> conditions = {};
  /// One is enough.
  bool is_any = false;
};
/// "afterok:12:13,singleton", also with the states that scontrol adds.
Dependency parse_dependency(std::string_view text);

/// "now+1hour", "16:00", "tomorrow" or a date.
Time parse_begin(std::string_view text, Time now);

}  // namespace rq::slurm
