// A workload, whichever kind of file it came from.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "request/request.hpp"

namespace rq {

inline constexpr std::size_t kMaxTraceBytes = std::size_t{2} << 30;
/// The most that a machine which is only a count may have.
inline constexpr Amount kMaxCountedCores = 1'000'000'000;
/// Cores and gpus are counted in thousandths.
inline constexpr Amount kMilli = 1000;
/// The divisible pool of 1000 below a gpu that jobs may share.
inline constexpr std::string_view kGpuShareType = "milligpu";
inline constexpr std::string_view kGpuModelProperty = "model";

/// Whether a machine with this unit for its cores counts them in thousandths.
inline bool is_milli(std::string_view unit) { return unit.starts_with('m'); }

/// What a job asks for, in all, without regard to any machine. An amount of 0 is not asked for.
struct JobDemand {
  Amount millicores = 0;
  /// Spread evenly over this many nodes; 0 lets the cores lie anywhere.
  Amount nodes = 0;
  Amount memory_mib = 0;
  /// Below 1000, a share of one gpu; otherwise a multiple of 1000.
  Amount milligpus = 0;
  /// The gpu models that will do, split by '|'; "" for any.
  std::string gpu_models = {};

  /// What it takes of a machine that is only a count of cores.
  Amount cores() const { return std::max<Amount>(divide_rounding_up(millicores, kMilli), 1); }
  bool operator==(const JobDemand&) const = default;
};

struct TraceJob {
  Time submit = 0;
  /// At least 1, and at most `estimate`.
  Time run = 0;
  Time estimate = 0;
  /// In a worker pool: the cpus that it would use if nothing held it back, and its work. Both are
  /// positive, and neither is cut to the estimate.
  double cpu_demand = 0;
  double cpu_seconds = 0;
  /// Indexes into Trace::demands and Trace::queues.
  std::uint32_t demand = 0;
  std::uint32_t queue = 0;
  /// Higher goes first.
  std::int32_t priority = 0;
  /// Where its name ends in Trace::names.
  std::uint32_t name_end = 0;
  /// It ran past its estimate, so `run` was cut to that.
  bool timed_out = false;
};

struct Trace {
  struct LeftOut {
    std::string reason;
    std::size_t rows;
    int first_line;
  };

  /// The file, and "swf", "sacct", "openb" or "csv".
  std::string source;
  std::string format;
  /// By submit time, and in the file's order where that is equal.
  std::vector<TraceJob> jobs = {};
  /// No two are equal.
  std::vector<JobDemand> demands = {};
  /// The queues that jobs name. The first is "", for those that name none.
  std::vector<std::string> queues = {""};
  /// The jobs' ids or names, one after another.
  std::string names = {};
  /// The size of the machine by the file's header, or 0.
  Amount machine_cores = 0;
  Amount machine_nodes = 0;
  std::vector<LeftOut> left_out = {};
  Warnings warnings = {};

  std::string_view name(std::size_t job) const {
    const std::size_t begin = job == 0 ? 0 : jobs[job - 1].name_end;
    return std::string_view(names).substr(begin, jobs[job].name_end - begin);
  }
  const JobDemand& demand(std::size_t job) const { return demands[jobs[job].demand]; }
  std::string file_name() const { return source.substr(source.rfind('/') + 1); }
};

/// The request for each of `trace.demands` on this machine, with no duration. A resource that the
/// machine does not describe at all, such as memory, is not asked for, and a warning says so.
std::vector<Request> requests_for(const Trace& trace, const Graph& graph, Warnings& warnings);

}  // namespace rq
