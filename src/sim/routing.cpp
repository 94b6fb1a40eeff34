#include "sim/routing.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"

namespace rq {
namespace {

/// With more names than this, a trace's queues are no useful way to group its jobs.
constexpr std::size_t kMaxTraceQueues = 16;

std::uint32_t queue_by_cpus(const QueueConfig& config, const JobDemand& demand) {
  const double cpus = static_cast<double>(demand.millicores) / kMilli;
  std::uint32_t best = kNoQueue;
  for (std::uint32_t i = 0; i < config.queues.size(); ++i) {
    const double most = config.queues[i].max_cpu;
    if (cpus <= most && (best == kNoQueue || most < config.queues[best].max_cpu)) best = i;
  }
  const bool is_bounded = best != kNoQueue && config.queues[best].max_cpu != kNoCpuBound;
  return is_bounded || config.default_queue.empty() ? best : config.queue_index("");
}

}  // namespace

std::vector<std::uint32_t> route_jobs(const Trace& trace, const QueueConfig& config,
                                      Warnings& warnings) {
  std::vector<std::uint32_t> by_name = {kNoQueue};
  std::vector<std::string_view> unknown;
  for (const std::string& name : std::span(trace.queues).subspan(1)) {
    by_name.push_back(config.find_queue(name).value_or(kNoQueue));
    if (by_name.back() == kNoQueue) unknown.push_back(name);
  }
  if (!unknown.empty() && config.queues.size() > 1) {
    const std::string others =
        unknown.size() > 1 ? fmt::format(" and {} more", unknown.size() - 1) : "";
    const Amount jobs = std::ranges::count_if(trace.jobs, [&](const TraceJob& job) {
      return job.queue > 0 && by_name[job.queue] == kNoQueue;
    });
    warnings.push_back(Error::located(
        config.queues.front().source, 0,
        fmt::format("jobs name the undeclared queue {}{}; they go where unnamed ones do ({})",
                    quote_briefly(unknown.front()), others, counted(jobs, "job"))));
  }

  std::vector<std::uint32_t> by_demand;
  by_demand.reserve(trace.demands.size());
  for (const JobDemand& demand : trace.demands) by_demand.push_back(queue_by_cpus(config, demand));
  std::vector<std::uint32_t> routes;
  routes.reserve(trace.jobs.size());
  for (const TraceJob& job : trace.jobs) {
    routes.push_back(by_name[job.queue] != kNoQueue ? by_name[job.queue] : by_demand[job.demand]);
  }
  return routes;
}

void name_queues(const Trace& trace, const QueueConfig& config,
                 std::span<const std::uint32_t> routes, ScenarioRun& run) {
  run.is_one_queue = config.queues.size() == 1;
  const bool groups_by_trace = run.is_one_queue && trace.queues.size() <= kMaxTraceQueues + 1;
  for (const QueueSpec& queue : config.queues) run.queues.push_back(queue.name);
  if (groups_by_trace) {
    run.queues.insert(run.queues.end(), trace.queues.begin() + 1, trace.queues.end());
  }
  run.jobs.resize(trace.jobs.size());
  for (std::size_t job = 0; job < routes.size(); ++job) {
    run.jobs[job].is_counted = trace.jobs[job].is_counted();
    const std::uint32_t named = trace.jobs[job].queue;
    if (groups_by_trace) {
      run.jobs[job].queue = named == 0 || run.queues[named] == run.queues[0] ? 0 : named;
    } else if (routes[job] != kNoQueue) {
      run.jobs[job].queue = routes[job];
    }
  }
}

}  // namespace rq
