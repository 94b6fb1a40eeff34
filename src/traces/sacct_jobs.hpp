// Makes jobs of Slurm's accounting records, whether they came as a table or as JSON.
#pragma once

#include <map>
#include <tuple>

#include "traces/trace_builder.hpp"

namespace rq {

/// Resources that were asked for or given, in all. 0 is unknown.
struct SacctTres {
  Amount cpus = 0;
  Amount nodes = 0;
  Amount memory_mib = 0;
  /// Slurm lists the gpus of all types, those of each type, or both.
  Amount all_gpus = 0;
  Amount typed_gpus = 0;
  /// Split by '|'.
  std::string gpu_types = {};
  /// It names something else that jobs compete for, such as a licence.
  bool has_others = false;

  /// Takes one item, such as "cpu", "gres/gpu:a100" or, in MiB, "mem".
  void add(std::string_view key, Amount amount);
  Amount gpus() const { return std::max(all_gpus, typed_gpus); }
};

struct SacctRecord {
  enum class MemoryPer { kJob, kNode, kCpu };

  int line = 0;
  std::string id = {};
  std::string state = {};
  std::string cluster = {};
  std::string partition = {};
  std::string user = {};
  std::string account = {};
  std::string qos = {};
  std::string node_list = {};
  std::string constraints = {};
  std::string priority = {};
  /// -1 where it is not known.
  Time submit = -1;
  Time eligible = -1;
  Time start = -1;
  Time end = -1;
  Time elapsed = -1;
  /// The record says so, and does not just lack the field.
  bool has_no_start = false;
  bool has_no_end = false;
  Time limit = 0;
  double cpu_seconds = 0;
  SacctTres requested = {};
  SacctTres allocated = {};
  /// It has a list of what was given, so what that lacks was not.
  bool lists_allocated = false;
  /// What was asked for. 0 is all that each node has.
  std::optional<Amount> memory_mib = {};
  MemoryPer memory_per = MemoryPer::kJob;
  /// What some older versions list as asked for on each node.
  SacctTres per_node = {};
  bool was_suspended = false;
  bool was_restarted = false;
  bool has_reservation = false;
  bool has_array_limit = false;
};

class SacctJobs {
 public:
  explicit SacctJobs(TraceBuilder& builder) : builder_(builder) {
    builder_.count_from_first_submit();
  }

  void add(SacctRecord record);
  Trace finish();

 private:
  /// Cluster, id, submit time and start. Ids are used again, and a requeued job keeps its own.
  using Key = std::tuple<std::string, std::string, Time, Time>;

  void add_job(const SacctRecord& record, bool is_running);
  void note_what_is_ignored(const SacctRecord& record);

  TraceBuilder& builder_;
  /// Whether each has ended.
  std::map<Key, bool> seen_;
  /// They come last, since a later row may have the same job's end.
  std::vector<SacctRecord> running_;
  Time latest_ = 0;
  Variety clusters_, qos_names_, priorities_;
};

}  // namespace rq
