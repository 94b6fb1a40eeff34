// Hands each job of a trace to the scheduler or to a pool, and gathers what they did.

#include <fmt/core.h>

#include <cmath>

#include "base/units.hpp"
#include "engine/engine.hpp"
#include "replay/pool.hpp"
#include "replay/routing.hpp"
#include "replay/scenario.hpp"
#include "replay/scenario_machine.hpp"

namespace rq {
namespace {

/// With more names than this, a trace's queues are no useful way to group its jobs.
constexpr std::size_t kMaxTraceQueues = 16;

class Runner {
 public:
  Runner(const Trace& trace, const Scenario& scenario, const ReplayOptions& options)
      : trace_(trace), scenario_(scenario), queues_(scenario.config.queues), options_(options) {}

  ScenarioRun run(std::uint64_t seed) {
    run_.warnings = scenario_.warnings;
    route();
    give_nodes_to_pools();
    const bool has_scheduler =
        std::ranges::any_of(queues_, [](const QueueSpec& queue) { return !queue.pool; });
    if (has_scheduler) run_scheduler();
    if (!pool_nodes_.empty()) add_pool_capacity(has_scheduler);
    for (std::uint32_t queue = 0; queue < queues_.size(); ++queue) {
      // Pools draw from streams of their own, which no other seed repeats.
      if (queues_[queue].pool) serve_by_pool(queue, seed + (std::uint64_t{queue} << 40));
    }
    std::ranges::stable_sort(run_.overruns, {}, &ScenarioRun::Overrun::start);
    return std::move(run_);
  }

 private:
  /// One of the run's types, and how many of its units a cpu or a MiB is.
  struct Measure {
    std::uint32_t type = 0;
    double scale = 0;
  };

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

  void give_nodes_to_pools() {
    std::vector<Holdings> spare;
    workers_.resize(queues_.size());
    for (std::size_t i = 0; i < queues_.size(); ++i) {
      const QueueSpec& queue = queues_[i];
      if (!queue.pool) continue;
      if (!scenario_.graph) {
        throw Error(queue.source, queue.line,
                    "a pool needs a machine with nodes: load one with -L, or add `machine`");
      }
      if (pool_nodes_.empty()) spare = holdings_by_node(*scenario_.graph);
      const Amount wanted = queue.pool->nodes;
      std::vector<Holdings> left;
      for (const Holdings& node : spare) {
        const bool takes = (wanted == 0 || std::ssize(workers_[i]) < wanted) &&
                           (!queue.nodes || queue.nodes->admits(*scenario_.graph, node.vertex));
        (takes ? workers_[i] : left).push_back(node);
        if (takes) pool_nodes_.push_back(node.vertex);
      }
      spare = std::move(left);
      if (std::ssize(workers_[i]) < std::max<Amount>(wanted, 1)) {
        throw Error(queue.source, queue.line,
                    fmt::format("the pool needs {} of the machine's nodes, and {} are left for it",
                                std::max<Amount>(wanted, 1), workers_[i].size()));
      }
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

  ReplayResult schedule(const Trace& part, const QueueConfig& config) {
    ReplayOptions options = options_;
    if (options.progress) options.progress = [&](std::size_t ended, std::size_t) { report(ended); };
    if (scenario_.reserve == Reserve::kResources) {
      const Graph& graph = *scenario_.graph;
      Engine engine(pool_nodes_.empty() ? graph : without_nodes(graph, pool_nodes_),
                    scenario_.settings);
      ReplayResult result = replay(part, config, engine, options);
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
    const Amount in_pools = std::llround(pool_holdings().cpus);
    return replay(part, config, scenario_.cores - in_pools, options);
  }

  void run_scheduler() {
    QueueConfig config = scenario_.config;
    std::vector<std::uint32_t> originals;
    ReplayResult result = schedule(scheduled_part(config, originals), config);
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
    run_.capacity = std::move(result.capacity);
    const bool has_whole_gpus = std::ranges::count(run_.capacity, "gpu", &Capacity::type) > 0;
    for (Capacity& capacity : run_.capacity) {
      if (capacity.type == kGpuShareType && !has_whole_gpus) capacity.type = "gpu";
      add_band(capacity.type + " leaves", capacity.leaves);
    }
    run_.was_interrupted = result.was_interrupted;
    run_.warnings.insert(run_.warnings.end(), result.warnings.begin(), result.warnings.end());
    ended_ += originals.size();
  }

  void add_band(std::string name, std::int64_t lanes) {
    run_.bands.push_back({std::move(name), lanes_, lanes});
    lanes_ += lanes;
  }

  Holdings pool_holdings() const {
    Holdings total{kNoVertex};
    for (const std::vector<Holdings>& pool : workers_) {
      for (const Holdings& node : pool) {
        total.cpus += node.cpus;
        total.memory_mib = saturating_add(total.memory_mib, node.memory_mib);
      }
    }
    return total;
  }

  /// Nodes that nothing uses still count, so that leaving them idle shows.
  void add_pool_capacity(bool has_scheduler) {
    const Holdings added = has_scheduler ? pool_holdings() : total_holdings(*scenario_.graph);
    const auto add = [&](const std::string& type, const std::string& unit, double amount) {
      auto found = std::ranges::find(run_.capacity, type, &Capacity::type);
      if (found == run_.capacity.end()) found = run_.capacity.insert(found, {type, unit, 0});
      const auto bytes = convert_units(1, found->unit.empty() ? "GiB" : found->unit, "B");
      const double scale = type == "core" ? (is_milli(found->unit) ? kMilli : 1)
                                          : (1 << 20) / static_cast<double>(bytes.value_or(1));
      found->units += std::llround(amount * scale);
      return Measure{static_cast<std::uint32_t>(found - run_.capacity.begin()), scale};
    };
    cpu_ = add("core", "", added.cpus);
    if (added.memory_mib > 0) memory_ = add("memory", "MiB", static_cast<double>(added.memory_mib));
  }

  /// The pool's tasks, less those that it must refuse.
  std::vector<PoolTask> tasks_of(std::uint32_t queue, std::vector<std::uint32_t>& originals) {
    const PoolSpec& pool = *queues_[queue].pool;
    const Amount most_mib = std::min(pool.memory_limit_mib, pool.memory_cap_mib);
    std::vector<PoolTask> tasks;
    for (std::uint32_t index = 0; index < routes_.size(); ++index) {
      if (routes_[index] != queue) continue;
      const TraceJob& job = trace_.jobs[index];
      const JobDemand& demand = trace_.demand(index);
      if (demand.memory_mib > most_mib) {
        run_.refuse(index, fmt::format("it needs more than the {} MiB that the pool {} allows",
                                       most_mib, quote_briefly(queues_[queue].name)));
      } else if (demand.nodes > 1 || demand.milligpus > 0) {
        run_.refuse(index, "a pool's task has one node and no gpu");
      } else {
        originals.push_back(index);
        tasks.push_back({static_cast<double>(job.submit), job.cpu_demand, job.cpu_seconds,
                         demand.memory_mib, job.priority});
      }
    }
    return tasks;
  }

  void serve_by_pool(std::uint32_t queue, std::uint64_t seed) {
    const PoolSpec& pool = *queues_[queue].pool;
    const std::uint32_t first_worker = run_.workers.size();
    std::vector<Worker> workers;
    for (const Holdings& node : workers_[queue]) {
      workers.push_back({node.cpus, node.memory_mib > 0 ? node.memory_mib : kUnbounded});
      run_.workers.push_back(scenario_.graph->name(node.vertex));
    }
    std::vector<std::uint32_t> originals;
    const std::vector<PoolTask> tasks = tasks_of(queue, originals);
    if (memory_.scale == 0 && std::ranges::any_of(tasks, &PoolTask::memory_mib)) {
      run_.warnings.emplace_back("the machine describes no memory, so overruns cannot show");
    }
    const PoolHistory history = run_pool(pool, workers, tasks, seed, [&](std::size_t ended) {
      report(ended);
      run_.was_interrupted |= options_.interrupted != nullptr && options_.interrupted->load();
      return !run_.was_interrupted;
    });

    for (std::size_t task = 0; task < tasks.size(); ++task) {
      record(originals[task], tasks[task], history.tasks[task], first_worker, pool.concurrency);
    }
    for (const PoolHistory::Pace& pace : history.paces) {
      if (history.tasks[pace.task].end < 0) continue;
      run_.uses.push_back(
          {pace.start, pace.end, pace.cpus * cpu_.scale, originals[pace.task], cpu_.type});
    }
    for (const PoolHistory::Overrun& overrun : history.overruns) {
      run_.overruns.push_back({overrun.start, overrun.end, overrun.peak_mib,
                               workers[overrun.worker].memory_mib, first_worker + overrun.worker,
                               originals[overrun.task]});
    }
    add_band(fmt::format("slots of the pool {}", quote_briefly(queues_[queue].name)),
             std::ssize(workers) * pool.concurrency);
    ended_ += tasks.size();
  }

  void record(std::uint32_t index, const PoolTask& task, const PoolHistory::Stay& stay,
              std::uint32_t first_worker, Amount concurrency) {
    if (stay.end < 0) return;
    ScenarioRun::Job& job = run_.jobs[index];
    job.state = JobOutcome::State::kCompleted;
    job.worker = static_cast<std::int32_t>(first_worker + stay.worker);
    job.start = stay.start;
    job.end = stay.end;
    job.alone = task.cpu_seconds / task.cpu_demand;
    if (options_.numbers_leaves) {
      job.lanes.insert(lanes_ + stay.worker * concurrency + stay.slot);
    }
    if (const double memory = static_cast<double>(task.memory_mib) * memory_.scale; memory > 0) {
      run_.uses.push_back({stay.start, stay.end, memory, index, memory_.type});
    }
  }

  void report(std::size_t ended) const {
    if (options_.progress) options_.progress(ended_ + ended, trace_.jobs.size());
  }

  const Trace& trace_;
  const Scenario& scenario_;
  const std::vector<QueueSpec>& queues_;
  const ReplayOptions& options_;
  ScenarioRun run_;
  std::vector<std::uint32_t> routes_;
  std::int64_t lanes_ = 0;
  /// By queue.
  std::vector<std::vector<Holdings>> workers_;
  std::vector<VertexId> pool_nodes_;
  Measure cpu_;
  Measure memory_;
  /// The jobs of the parts that are done.
  std::size_t ended_ = 0;
};

}  // namespace

ScenarioRun run_scenario(const Trace& trace, const Scenario& scenario, std::uint64_t seed,
                         const ReplayOptions& options) {
  return Runner(trace, scenario, options).run(seed);
}

}  // namespace rq
