// The rules that all formats share: which rows count, and what stands in for an unknown value.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "traces/trace.hpp"

namespace rq {

/// One job as a reader finds it. A moment below 0 is unknown, and so is any other number up to 0.
struct TraceRow {
  int line = 0;
  std::string_view name = {};
  Time submit = 0;
  Time eligible = -1;
  Time start = -1;
  Time run = 0;
  Time estimate = 0;
  JobDemand demand = {};
  std::string_view queue = {};
  std::string_view user = {};
  std::string_view account = {};
  std::string_view qos = {};
  std::string_view hosts = {};
  std::int32_t priority = 0;
  double cpu_demand = 0;
  double cpu_seconds = 0;
  /// It is known to have started, so a `run` of 0 is a part of a second.
  bool has_run = false;
  /// It had not ended when the file was made, and `run` is its time until then.
  bool is_running = false;
};

class TraceBuilder {
 public:
  TraceBuilder(const Input& input, std::string format) : trace_{input.name, std::move(format)} {}

  /// Adds the job, or counts it as left out and returns false. Throws if a value is beyond all
  /// reason.
  bool add(const TraceRow& row);
  void leave_out(int line, std::string_view reason);
  /// For the trace's lists of remarks.
  void note_counted(std::string_view how, std::size_t jobs = 1);
  void note_ignored(std::string_view what, std::size_t jobs = 1);
  void warn(int line, std::string_view cause) {
    trace_.warnings.push_back(Error::located(trace_.source, line, cause));
  }
  void set_machine(Amount cores, Amount nodes) {
    trace_.machine_cores = cores;
    trace_.machine_nodes = nodes;
  }
  /// For a reader that knows how many jobs there can be.
  void reserve(std::size_t jobs) { trace_.jobs.reserve(std::min<std::size_t>(jobs, 1 << 20)); }
  void set_epoch(Time epoch) { trace_.epoch = epoch; }
  /// For times that are dates: the clock starts at the first submission.
  void count_from_first_submit() { counts_from_first_ = true; }
  /// Throws if there is no job.
  Trace finish();

 private:
  struct DemandHash {
    std::size_t operator()(const JobDemand& demand) const;
  };
  /// Gives each text its index in a list, to which it adds new ones.
  class NameIndex {
   public:
    std::uint32_t of(std::string_view name, std::vector<std::string>& list);

   private:
    struct Hash : std::hash<std::string_view> {
      using is_transparent = void;
    };
    std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> indexes_;
    std::uint32_t last_ = 0;
  };

  void set_times(const TraceRow& row, TraceJob& job);
  void sort_by_submit();

  Trace trace_;
  std::unordered_map<JobDemand, std::uint32_t, DemandHash> demands_;
  NameIndex queues_, users_, accounts_, qos_names_, hosts_;
  bool counts_from_first_ = false;
};

/// Finds how many jobs do not have the commonest value of some field.
class Variety {
 public:
  void add(std::string_view value) {
    if (!value.empty()) ++jobs_[std::string(value)];
  }
  std::size_t exceptions() const;

 private:
  std::unordered_map<std::string, std::size_t> jobs_;
};

}  // namespace rq
