// The rules that all formats share: which rows count, and what stands in for an unknown value.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "traces/trace.hpp"

namespace rq {

/// One job as a reader finds it. What is 0 or less is unknown.
struct TraceRow {
  int line = 0;
  std::string_view name = {};
  Time submit = 0;
  Time run = 0;
  Time estimate = 0;
  JobDemand demand = {};
  std::string_view queue = {};
  std::int32_t priority = 0;
  double cpu_demand = 0;
  double cpu_seconds = 0;
};

class TraceBuilder {
 public:
  TraceBuilder(const Input& input, std::string format) : trace_{input.name, std::move(format)} {}

  /// Adds the job or counts it as left out. Throws if a value is beyond all reason.
  void add(const TraceRow& row);
  void leave_out(int line, std::string_view reason);
  void warn(int line, std::string_view cause) {
    trace_.warnings.push_back(Error::located(trace_.source, line, cause));
  }
  void set_machine(Amount cores, Amount nodes) {
    trace_.machine_cores = cores;
    trace_.machine_nodes = nodes;
  }
  /// For submit times that are dates: the clock starts at the first.
  void count_from_first_submit() { counts_from_first_ = true; }
  /// Throws if there is no job.
  Trace finish();

 private:
  struct DemandHash {
    std::size_t operator()(const JobDemand& demand) const;
  };

  void sort_by_submit();

  Trace trace_;
  std::unordered_map<JobDemand, std::uint32_t, DemandHash> demands_;
  std::unordered_map<std::string, std::uint32_t> queues_;
  bool counts_from_first_ = false;
};

}  // namespace rq
