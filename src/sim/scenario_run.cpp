// Hands each job of a trace to the scheduler or to a pool, and gathers what they did.
#include <fmt/core.h>

#include <cmath>

#include "engine/engine.hpp"
#include "sim/scenario_pools.hpp"

namespace rq {
namespace {

constexpr std::uint32_t kNoQueue = ~std::uint32_t{0};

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

/// Each job's queue, or kNoQueue. It is the one that the job names, if there is such a queue; or
/// else the one with the least `max-cpu` that covers its cpus; or else the default.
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

/// With more names than this, a trace's queues are no useful way to group its jobs.
constexpr std::size_t kMaxTraceQueues = 16;

class Runner {
 public:
  Runner(const Trace& trace, const Scenario& scenario)
      : trace_(trace), scenario_(scenario), queues_(scenario.config.queues) {}

  ScenarioRun run(std::uint64_t seed, const ReplayOptions& options) {
    run_.warnings = scenario_.warnings;
    route();
    ScenarioPools pools(trace_, scenario_, routes_, run_);
    options_ = options;
    options_.sources = pools.start(seed);
    if (options.progress) {
      options_.progress = [&](std::size_t ended, std::size_t) {
        options.progress(ended + pools.ended(), trace_.jobs.size());
      };
    }
    const bool has_scheduler =
        std::ranges::any_of(queues_, [](const QueueSpec& queue) { return !queue.pool; });
    if (has_scheduler) {
      run_scheduler(pools);
    } else {
      run_.was_interrupted = !run_to_end({}, options_, 0, 0);
    }
    pools.record(has_scheduler, options.numbers_leaves);
    std::ranges::stable_sort(run_.overruns, {}, &ScenarioRun::Overrun::start);
    return std::move(run_);
  }

 private:
  void route() {
    routes_ = route_jobs(trace_, scenario_.config, run_.warnings);
    const bool groups_by_trace = queues_.size() == 1 && trace_.queues.size() <= kMaxTraceQueues + 1;
    for (const QueueSpec& queue : queues_) run_.queues.push_back(queue.name);
    if (groups_by_trace) {
      run_.queues.insert(run_.queues.end(), trace_.queues.begin() + 1, trace_.queues.end());
    }
    run_.jobs.resize(trace_.jobs.size());
    for (std::size_t job = 0; job < routes_.size(); ++job) {
      const std::uint32_t named = trace_.jobs[job].queue;
      if (groups_by_trace) {
        run_.jobs[job].queue = run_.queues[named] == run_.queues[0] ? 0 : named;
      } else if (routes_[job] != kNoQueue) {
        run_.jobs[job].queue = routes_[job];
      }
      if (routes_[job] == kNoQueue) run_.refuse(job, "it declares more cpus than any `max-cpu`");
    }
  }

  /// The jobs of the queues that have no pool, each with its queue's name.
  Trace scheduled_part(QueueConfig& config, std::vector<std::uint32_t>& originals) const {
    std::erase_if(config.queues, [](const QueueSpec& queue) { return queue.pool.has_value(); });
    config.default_queue.clear();
    Trace part{.source = trace_.source, .format = trace_.format, .demands = trace_.demands};
    for (const QueueSpec& queue : queues_) part.queues.push_back(queue.pool ? "" : queue.name);
    part.jobs.reserve(trace_.jobs.size());
    for (std::uint32_t job = 0; job < routes_.size(); ++job) {
      if (routes_[job] == kNoQueue || queues_[routes_[job]].pool) continue;
      originals.push_back(job);
      part.names += trace_.name(job);
      TraceJob& copy = part.jobs.emplace_back(trace_.jobs[job]);
      copy.queue = routes_[job] + 1;
      copy.name_end = part.names.size();
    }
    return part;
  }

  ReplayResult schedule(const Trace& part, QueueConfig& config, const ScenarioPools& pools) {
    if (scenario_.reserve == Reserve::kResources) {
      for (QueueSpec& queue : config.queues) queue.nodes = both(scenario_.filter, queue.nodes);
      const Graph& graph = *scenario_.graph;
      Engine engine(pools.nodes().empty() ? graph : without_nodes(graph, pools.nodes()),
                    scenario_.settings);
      ReplayResult result = replay(part, config, engine, options_);
      for (Capacity& capacity : result.capacity) {
        capacity.units -= units_down(engine.graph(), capacity.type);
      }
      return result;
    }
    if (std::ranges::any_of(part.demands, [](const JobDemand& demand) {
          return demand.memory_mib > 0 || demand.milligpus > 0 || demand.nodes > 0;
        })) {
      run_.warnings.push_back(Error::located(
          part.source, 0, "by count only cores matter: jobs' nodes, memory and gpus are ignored"));
    }
    const Amount in_pools = std::llround(pools.holdings().cpus);
    return replay(part, config, scenario_.cores - in_pools, options_);
  }

  void run_scheduler(const ScenarioPools& pools) {
    QueueConfig config = scenario_.config;
    std::vector<std::uint32_t> originals;
    ReplayResult result = schedule(scheduled_part(config, originals), config, pools);
    record_jobs(result, originals);
    run_.capacity = std::move(result.capacity);
    const bool has_whole_gpus = std::ranges::count(run_.capacity, "gpu", &Capacity::type) > 0;
    for (Capacity& capacity : run_.capacity) {
      if (capacity.type == kGpuShareType && !has_whole_gpus) capacity.type = "gpu";
      run_.add_band(capacity.type + " leaves", capacity.leaves);
    }
    run_.was_interrupted = result.was_interrupted;
    run_.warnings.insert(run_.warnings.end(), result.warnings.begin(), result.warnings.end());
  }

  void record_jobs(ReplayResult& result, const std::vector<std::uint32_t>& originals) {
    run_.uses.reserve(originals.size());
    const auto add_uses = [&](std::uint32_t job, const auto& held) {
      for (std::uint32_t type = 0; type < held.units.size() && held.end >= 0; ++type) {
        if (held.units[type] == 0) continue;
        run_.uses.push_back({static_cast<double>(held.start), static_cast<double>(held.end),
                             static_cast<double>(held.units[type]), job, type});
      }
    };
    for (std::size_t i = 0; i < originals.size(); ++i) {
      JobOutcome& outcome = result.jobs[i];
      ScenarioRun::Job& job = run_.jobs[originals[i]];
      job.state = outcome.state;
      job.preemptions = outcome.preemptions;
      job.start = static_cast<double>(outcome.start);
      job.end = static_cast<double>(outcome.end);
      job.alone = static_cast<double>(trace_.jobs[originals[i]].run);
      job.lanes = std::move(outcome.leaves);
      add_uses(originals[i], outcome);
      if (outcome.state == JobOutcome::State::kRejected) run_.refuse(originals[i], outcome.reason);
    }
    for (LostRun& lost : result.lost_runs) {
      lost.job = originals[lost.job];
      add_uses(lost.job, lost);
    }
    run_.lost_runs = std::move(result.lost_runs);
  }

  const Trace& trace_;
  const Scenario& scenario_;
  const std::vector<QueueSpec>& queues_;
  ReplayOptions options_;
  ScenarioRun run_;
  std::vector<std::uint32_t> routes_;
};

}  // namespace

ScenarioRun run_scenario(const Trace& trace, const Scenario& scenario, std::uint64_t seed,
                         const ReplayOptions& options) {
  return Runner(trace, scenario).run(seed, options);
}

}  // namespace rq
