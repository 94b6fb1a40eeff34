// What a job asks of Slurm, in sbatch's terms and before any default applies.
#pragma once

#include "slurm/doubt.hpp"
#include "slurm/values.hpp"

namespace rq::slurm {

struct Memory {
  enum Per { kUnset, kNode, kCpu, kGpu };

  Per per = kUnset;
  /// For a node, 0 is all that it has.
  Amount mib = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): a false report on a defaulted comparison.
  auto operator<=>(const Memory&) const = default;
};

/// All that decides which nodes would do. A number that was not given is 0.
struct JobShape {
  Amount min_nodes = 0;
  Amount max_nodes = 0;
  Amount tasks = 0;
  Amount cpus_per_task = 0;
  Amount tasks_per_node = 0;
  Amount tasks_per_core = 0;
  Amount tasks_per_gpu = 0;
  Amount threads_per_core = 0;
  Amount min_cpus_per_node = 0;
  Amount tmp_disk = 0;
  Memory memory = {};
  std::vector<Gres> gres_per_node = {};
  Amount gpus = 0;
  Amount gpus_per_task = 0;
  /// Of those two.
  std::string gpu_type = {};
  Amount cpus_per_gpu = 0;
  std::string constraint = {};
  std::string prefer = {};
  std::string nodelist = {};
  std::string exclude = {};
  bool is_exclusive = false;
  bool is_contiguous = false;
  bool overcommits = false;
  bool spreads = false;
  bool uses_min_nodes = false;

  // NOLINTNEXTLINE(modernize-use-nullptr): a false report on a defaulted comparison.
  auto operator<=>(const JobShape&) const = default;
};

struct JobOptions {
  /// The script, for messages.
  std::string source = {};
  std::string name = {};
  JobShape shape = {};
  std::vector<std::string> partitions = {};
  std::string account = {};
  std::string qos = {};
  std::string reservation = {};
  /// 0 if they were not given.
  Time limit = 0;
  Time min_limit = 0;
  /// As they were typed, since they may count from the time of submission.
  std::string begin = {};
  std::string dependency = {};
  std::string array = {};
  Tres licenses = {};
  Amount nice = 0;
  bool is_held = false;
  bool oversubscribes = false;
  std::optional<bool> requeues = {};
  Doubts doubts = {};
};

}  // namespace rq::slurm
