#include "sim/routing.hpp"

#include <fmt/core.h>

namespace rq {
namespace {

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
    warnings.push_back(Error::located(
        config.queues.front().source, 0,
        fmt::format("jobs name the undeclared queue {}{}; they go where unnamed ones do",
                    quote_briefly(unknown.front()), others)));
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

}  // namespace rq
