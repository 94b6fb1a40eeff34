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

/// What a job holds, in all, without regard to any machine. An amount of 0 is not asked for.
struct JobDemand {
  Amount millicores = 0;
  /// Spread over this many nodes, as evenly as they allow; 0 lets the cores lie anywhere.
  Amount nodes = 0;
  Amount memory_mib = 0;
  /// Below 1000, a share of one gpu; otherwise a multiple of 1000.
  Amount milligpus = 0;
  /// The gpu models that will do, split by '|'; "" for any.
  std::string gpu_models = {};
  /// The properties that its nodes must have: "a&b|c" is a and b, or else c. "" for none.
  std::string features = {};
  /// It shares its nodes with no other job.
  bool has_whole_nodes = false;

  /// What it takes of a machine that is only a count of cores.
  Amount cores() const { return std::max<Amount>(divide_rounding_up(millicores, kMilli), 1); }
  bool operator==(const JobDemand&) const = default;
};

struct TraceJob {
  enum class Role : std::uint8_t {
    kCounted,
    /// It takes part, but lies outside the window that the figures cover.
    kBackground,
    /// The same, and it was running when the window began. `run` and `estimate` are what is left.
    kInPlace,
  };

  Time submit = 0;
  /// When it joins its queue, which is later than `submit` if it was held.
  Time arrival = 0;
  /// At least 1, and at most `estimate`.
  Time run = 0;
  Time estimate = 0;
  /// What really happened; the start is -1 if the trace does not say.
  Time recorded_start = -1;
  Time recorded_run = 0;
  /// In a worker pool: the cpus that it would use if nothing held it back, and its work. Both are
  /// positive, and neither is cut to the estimate.
  double cpu_demand = 0;
  double cpu_seconds = 0;
  /// Indexes into the trace's lists.
  std::uint32_t demand = 0;
  std::uint32_t queue = 0;
  std::uint32_t user = 0;
  std::uint32_t account = 0;
  std::uint32_t qos = 0;
  std::uint32_t hosts = 0;
  /// Higher goes first.
  std::int32_t priority = 0;
  /// Where its name ends in Trace::names.
  std::uint32_t name_end = 0;
  /// It ran past its estimate, so `run` was cut to that.
  bool timed_out = false;
  Role role = Role::kCounted;

  bool is_counted() const { return role == Role::kCounted; }
};

/// Something to be said of a number of jobs.
struct Remark {
  std::string text;
  std::size_t jobs;
};

/// What a timeline of manifests has beyond a table of jobs.
struct TraceScript {
  /// By demand: what it asks for, and how many tasks that is.
  std::vector<Request> requests = {};
  std::vector<Amount> tasks = {};
  /// By job: how long after its arrival it is deleted, whether or not it has started.
  std::vector<Time> lifetimes = {};
  /// All that are left are deleted this long after the last arrival.
  Time tail = 0;
};

struct Trace {
  struct LeftOut {
    std::string reason;
    std::size_t rows;
    int first_line;
  };
  /// The jobs that count are those submitted from `from` and before `to`.
  struct Span {
    Time from;
    Time to;
  };

  /// The file, and "swf", "sacct", "openb", "csv" or "timeline".
  std::string source;
  std::string format;
  /// By submit time, and in the file's order where that is equal.
  std::vector<TraceJob> jobs = {};
  /// No two are equal, but in a timeline.
  std::vector<JobDemand> demands = {};
  /// What jobs name. The first of each is "", for those that name none.
  std::vector<std::string> queues = {""};
  std::vector<std::string> users = {""};
  std::vector<std::string> accounts = {""};
  std::vector<std::string> qos_names = {""};
  /// The nodes that jobs really ran on, as hostlists.
  std::vector<std::string> hosts = {""};
  /// The jobs' ids or names, one after another.
  std::string names = {};
  /// The size of the machine by the file's header, or 0.
  Amount machine_cores = 0;
  Amount machine_nodes = 0;
  /// The date at which the clock shows 0, in seconds since 1970, if the file has dates.
  std::optional<Time> epoch = {};
  std::optional<Span> window = {};
  /// How many times as fast as recorded its jobs arrive.
  double load = 1;
  std::vector<LeftOut> left_out = {};
  /// How jobs were read that needed a rule, and what bears on scheduling but is not replayed.
  std::vector<Remark> counted = {};
  std::vector<Remark> ignored = {};
  Warnings warnings = {};
  /// Null unless it is a timeline.
  std::shared_ptr<const TraceScript> script = {};

  Time script_end() const { return jobs.back().arrival + script->tail; }
  std::string_view name(std::size_t job) const {
    const std::size_t begin = job == 0 ? 0 : jobs[job - 1].name_end;
    return std::string_view(names).substr(begin, jobs[job].name_end - begin);
  }
  const JobDemand& demand(std::size_t job) const { return demands[jobs[job].demand]; }
  std::string file_name() const { return source.substr(source.rfind('/') + 1); }
  std::size_t counted_jobs() const { return std::ranges::count_if(jobs, &TraceJob::is_counted); }
  /// Whether any job that counts has a recorded start.
  bool has_record() const {
    return std::ranges::any_of(
        jobs, [](const TraceJob& job) { return job.is_counted() && job.recorded_start >= 0; });
  }
};

/// The request for each of `trace.demands` on this machine, with no duration. What the machine does
/// not describe at all, such as memory, is not asked for, and a warning says so.
std::vector<Request> requests_for(const Trace& trace, const Graph& graph, Warnings& warnings);

}  // namespace rq
