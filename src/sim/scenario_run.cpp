// Hands each job of a trace to the scheduler or to a pool, and gathers what they did.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/spelling.hpp"
#include "engine/engine.hpp"
#include "sim/fleet.hpp"
#include "sim/recorded.hpp"
#include "sim/routing.hpp"
#include "sim/scenario_pools.hpp"

namespace rq {
namespace {

class Runner {
 public:
  Runner(const Trace& trace, const Scenario& scenario)
      : trace_(trace), scenario_(scenario), queues_(scenario.config.queues) {}

  ScenarioRun run(std::uint64_t seed, const ReplayOptions& options) {
    run_.warnings = scenario_.warnings;
    route();
    ScenarioPools pools(trace_, scenario_, routes_, run_);
    options_ = options;
    seed_ = seed;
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
    if (options.finds_causes) add_other_causes();
    if (scenario_.outages && !pools.nodes().empty()) {
      run_.warnings.emplace_back("events do not apply to the nodes of worker pools");
    }
    std::ranges::stable_sort(run_.overruns, {}, &ScenarioRun::Overrun::start);
    return std::move(run_);
  }

 private:
  void route() {
    routes_ = route_jobs(trace_, scenario_.config, run_.warnings);
    name_queues(trace_, scenario_.config, routes_, run_);
    for (std::size_t job = 0; job < routes_.size(); ++job) {
      if (routes_[job] == kNoQueue) run_.refuse(job, "it declares more cpus than any `max-cpu`");
    }
    if (run_.is_one_queue && trace_.queues.size() > 2 && !scenario_.system) {
      run_.ignored.push_back(
          {fmt::format("the differences between the trace's {} queues, which are replayed as one",
                       trace_.queues.size() - 1),
           static_cast<std::size_t>(std::ranges::count_if(trace_.jobs, &TraceJob::queue))});
    }
    if (std::ranges::count(queues_, "fair-share", &QueueSpec::order) > 0 &&
        trace_.users.size() == 1 && trace_.accounts.size() == 1) {
      run_.warnings.emplace_back(
          "the trace names no user or account, so fair share changes nothing");
    }
  }

  /// Takes the pools out of the config. Returns each job's queue among those that are left.
  std::vector<std::uint32_t> scheduled_routes(QueueConfig& config) const {
    std::erase_if(config.queues, [](const QueueSpec& queue) { return queue.pool.has_value(); });
    config.default_queue.clear();
    std::vector<std::uint32_t> indexes;
    indexes.reserve(queues_.size());
    for (const QueueSpec& queue : queues_) {
      indexes.push_back(queue.pool ? kNoQueue : config.queue_index(queue.name));
    }
    std::vector<std::uint32_t> routes = routes_;
    for (std::uint32_t& queue : routes) queue = queue == kNoQueue ? kNoQueue : indexes[queue];
    return routes;
  }

  ReplayResult schedule_by_resources(std::span<const std::uint32_t> routes, QueueConfig& config,
                                     const ScenarioPools& pools) {
    for (QueueSpec& queue : config.queues) queue.nodes = both(scenario_.filter, queue.nodes);
    const Graph& graph = *scenario_.graph;
    const Fleet* const fleet = scenario_.fleet.get();
    Snapshot start{pools.nodes().empty() ? graph : without_nodes(graph, pools.nodes())};
    check_divisible(scenario_.settings, start.graph);
    if (fleet != nullptr) {
      if (fleet->scales() && scenario_.outages) {
        throw Error(
            "--events and an autoscaler cannot both say which nodes are up; set `autoscaler: "
            "false`");
      }
      start.jobs = fleet->residents;
      if (!start.jobs.empty()) start.last_job_id = start.jobs.back().id;
    }
    Engine engine(std::move(start), scenario_.settings);
    std::vector<Closure> closures;
    if (scenario_.outages) {
      closures = closures_by_resources(*scenario_.outages, engine.graph(), run_.warnings);
    }
    ReplayResult result =
        replay({trace_, routes, closures, fleet, seed_}, config, engine, options_);
    for (Capacity& capacity : result.capacity) capacity.units -= units_down(graph, capacity.type);
    for (std::size_t type = 0; result.fleet && type < result.capacity.size(); ++type) {
      result.capacity[type].units += result.fleet->peak_growth[type];
    }
    run_.fleet = result.fleet;
    run_.ignores_demands = result.ignores_demands;
    return result;
  }

  ReplayResult schedule_by_system(std::span<const std::uint32_t> routes) {
    std::vector<Closure> closures;
    if (scenario_.outages) {
      closures = closures_by_resources(*scenario_.outages, *scenario_.graph, run_.warnings);
    }
    return scenario_.system->replay({trace_, routes, closures}, options_);
  }

  ReplayResult schedule_by_count(std::span<const std::uint32_t> routes, const QueueConfig& config,
                                 const ScenarioPools& pools) {
    const Amount simplified = std::ranges::count_if(trace_.jobs, [&](const TraceJob& job) {
      const JobDemand& demand = trace_.demands[job.demand];
      return demand.memory_mib > 0 || demand.milligpus > 0 || demand.nodes > 0 ||
             demand.has_whole_nodes || !demand.features.empty();
    });
    run_.ignores_demands = simplified > 0;
    if (simplified > 0) {
      run_.warnings.push_back(Error::located(
          trace_.source, 0,
          fmt::format(
              "by count only cores matter: jobs' nodes, memory, gpus and features are ignored ({})",
              counted(simplified, "job"))));
    }
    const Amount cores = scenario_.cores - std::llround(pools.holdings().cpus);
    std::vector<Closure> closures;
    if (scenario_.outages) {
      std::optional<Graph> graph;
      if (scenario_.graph) graph = without_nodes(*scenario_.graph, pools.nodes());
      closures = closures_by_count(*scenario_.outages, cores, graph ? &*graph : nullptr, trace_,
                                   run_.warnings);
    }
    return replay({trace_, routes, closures}, config, cores, options_);
  }

  /// Those that no scheduler sees. A pool's task waits only for the pool's own bounds.
  void add_other_causes() {
    if (run_.causes.empty()) run_.causes.resize(run_.jobs.size(), 0);
    for (std::size_t index = 0; index < run_.jobs.size(); ++index) {
      const std::span<double> seconds = run_.causes.of(index);
      const TraceJob& job = trace_.jobs[index];
      if (!run_.jobs[index].ran_to_its_end()) {
        std::ranges::fill(seconds, 0);
        continue;
      }
      seconds[WaitCauses::kHeld] = static_cast<double>(job.arrival - job.submit);
      if (run_.jobs[index].worker < 0) continue;
      seconds[WaitCauses::kLimit] = run_.jobs[index].start - static_cast<double>(job.arrival);
    }
  }

  void run_scheduler(const ScenarioPools& pools) {
    QueueConfig config = scenario_.config;
    const std::vector<std::uint32_t> routes = scheduled_routes(config);
    ReplayResult result = scenario_.system ? schedule_by_system(routes)
                          : scenario_.reserve == Reserve::kResources
                              ? schedule_by_resources(routes, config, pools)
                              : schedule_by_count(routes, config, pools);
    record_jobs(result, routes);
    run_.causes = std::move(result.causes);
    run_.capacity = std::move(result.capacity);
    const bool has_whole_gpus = std::ranges::count(run_.capacity, "gpu", &Capacity::type) > 0;
    for (Capacity& capacity : run_.capacity) {
      if (capacity.type == kGpuShareType && !has_whole_gpus) capacity.type = "gpu";
      run_.add_band(capacity.type + " leaves", capacity.leaves);
    }
    run_.was_interrupted = result.was_interrupted;
    run_.warnings.insert(run_.warnings.end(), result.warnings.begin(), result.warnings.end());
  }

  void record_jobs(ReplayResult& result, std::span<const std::uint32_t> routes) {
    run_.uses.reserve(routes.size());
    const auto add_uses = [&](std::uint32_t job, const auto& held) {
      for (std::uint32_t type = 0; type < held.units.size() && held.end >= 0; ++type) {
        if (held.units[type] == 0) continue;
        run_.uses.push_back({static_cast<double>(held.start), static_cast<double>(held.end),
                             static_cast<double>(held.units[type]), job, type});
      }
    };
    for (std::size_t i = 0; i < routes.size(); ++i) {
      if (routes[i] == kNoQueue) continue;
      JobOutcome& outcome = result.jobs[i];
      ScenarioRun::Job& job = run_.jobs[i];
      job.state = outcome.state;
      job.preemptions = outcome.preemptions;
      job.start = static_cast<double>(outcome.start);
      job.end = static_cast<double>(outcome.end);
      job.alone = static_cast<double>(trace_.jobs[i].run);
      if (trace_.script) job.alone = std::clamp(job.end - job.start, 1.0, job.alone);
      job.lanes = std::move(outcome.leaves);
      add_uses(i, outcome);
      if (outcome.state == JobOutcome::State::kRejected) {
        run_.refuse(i, result.refusals[outcome.refusal]);
      }
    }
    for (const LostRun& lost : result.lost_runs) add_uses(lost.job, lost);
    run_.lost_runs = std::move(result.lost_runs);
  }

  const Trace& trace_;
  const Scenario& scenario_;
  const std::vector<QueueSpec>& queues_;
  ReplayOptions options_;
  std::uint64_t seed_ = 1;
  ScenarioRun run_;
  std::vector<std::uint32_t> routes_;
};

}  // namespace

ScenarioRun run_scenario(const Trace& trace, const Scenario& scenario, std::uint64_t seed,
                         const ReplayOptions& options) {
  if (scenario.is_recorded) return recorded_run(trace, scenario);
  return Runner(trace, scenario).run(seed, options);
}

}  // namespace rq
