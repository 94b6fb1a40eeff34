#include "sim/scenario_pools.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sim/trace_edits.hpp"

namespace rq {

ScenarioPools::ScenarioPools(const Trace& trace, const Scenario& scenario,
                             std::span<const std::uint32_t> routes, ScenarioRun& run)
    : trace_(trace),
      scenario_(scenario),
      queues_(scenario.config.queues),
      routes_(routes),
      run_(run),
      nodes_by_queue_(queues_.size()) {
  std::vector<Holdings> spare;
  for (std::size_t queue = 0; queue < queues_.size(); ++queue) {
    if (!queues_[queue].pool) continue;
    if (!scenario.graph) {
      throw Error(queues_[queue].source, queues_[queue].line,
                  "a pool needs a machine with nodes: load one with -L, or add `machine`");
    }
    if (nodes_.empty()) spare = holdings_by_node(*scenario.graph);
    take_nodes(queue, spare);
  }
}

void ScenarioPools::take_nodes(std::size_t queue, std::vector<Holdings>& spare) {
  const QueueSpec& spec = queues_[queue];
  const Amount wanted = spec.pool->nodes;
  std::vector<Holdings>& taken = nodes_by_queue_[queue];
  std::vector<Holdings> left;
  for (const Holdings& node : spare) {
    const bool takes = (wanted == 0 || std::ssize(taken) < wanted) &&
                       (!spec.nodes || spec.nodes->admits(*scenario_.graph, node.vertex));
    (takes ? taken : left).push_back(node);
    if (takes) nodes_.push_back(node.vertex);
  }
  spare = std::move(left);
  if (const Amount least = std::max<Amount>(wanted, 1); std::ssize(taken) < least) {
    throw Error(spec.source, spec.line,
                fmt::format("the pool needs {} of the machine's nodes, and {} are left for it",
                            least, taken.size()));
  }
}

Holdings ScenarioPools::holdings() const {
  Holdings total{kNoVertex};
  for (const std::vector<Holdings>& pool : nodes_by_queue_) {
    for (const Holdings& node : pool) {
      total.cpus += node.cpus;
      total.memory_mib = saturating_add(total.memory_mib, node.memory_mib);
    }
  }
  return total;
}

void ScenarioPools::add_capacity(bool has_scheduler) {
  if (nodes_.empty()) return;
  // Nodes that nothing uses still count, so that leaving them idle shows.
  const Holdings added = has_scheduler ? holdings() : total_holdings(*scenario_.graph);
  cpu_ = add_capacity_of("core", "", added.cpus);
  if (added.memory_mib > 0) {
    memory_ = add_capacity_of("memory", "MiB", static_cast<double>(added.memory_mib));
  }
}

/// The scheduler's unit stays, if it has the type.
ScenarioPools::Measure ScenarioPools::add_capacity_of(const std::string& type,
                                                      const std::string& unit, double amount) {
  auto found = std::ranges::find(run_.capacity, type, &Capacity::type);
  if (found == run_.capacity.end()) found = run_.capacity.insert(found, {type, unit, 0});
  const auto bytes = convert_units(1, found->unit.empty() ? "GiB" : found->unit, "B");
  const double scale = type == "core" ? (is_milli(found->unit) ? kMilli : 1)
                                      : (1 << 20) / static_cast<double>(bytes.value_or(1));
  found->units += std::llround(amount * scale);
  return {static_cast<std::uint32_t>(found - run_.capacity.begin()), scale};
}

std::vector<EventSource*> ScenarioPools::start(std::uint64_t seed) {
  std::vector<EventSource*> sources;
  for (std::uint32_t queue = 0; queue < queues_.size(); ++queue) {
    if (!queues_[queue].pool) continue;
    Part& part = parts_.emplace_back(Part{queue});
    part.first_worker = run_.workers.size();
    for (const Holdings& node : nodes_by_queue_[queue]) {
      part.workers.push_back({node.cpus, node.memory_mib > 0 ? node.memory_mib : kUnbounded});
      run_.workers.push_back(scenario_.graph->name(node.vertex));
    }
    add_tasks(queue, part);
    // Each pool draws from a stream of its own, which no other seed repeats.
    const std::uint64_t stream = seed + (std::uint64_t{queue} << 40);
    part.pool = make_pool(*queues_[queue].pool, part.workers, part.tasks, stream);
    sources.push_back(part.pool.get());
  }
  return sources;
}

std::size_t ScenarioPools::ended() const {
  std::size_t ended = 0;
  for (const Part& part : parts_) ended += part.pool->ended();
  return ended;
}

void ScenarioPools::record(bool has_scheduler, bool numbers_lanes) {
  add_capacity(has_scheduler);
  for (Part& part : parts_) {
    const QueueSpec& queue = queues_[part.queue];
    if (memory_.scale == 0 && std::ranges::any_of(part.tasks, &PoolTask::memory_mib)) {
      run_.warnings.emplace_back("the machine describes no memory, so overruns cannot show");
    }
    part.first_lane = run_.add_band("slots of the pool " + quote_briefly(queue.name),
                                    std::ssize(part.workers) * queue.pool->concurrency);
    record_stays(part, part.pool->history(), queue.pool->concurrency, numbers_lanes);
    record_paces_and_overruns(part, part.pool->history());
  }
}

/// Refuses the jobs that the pool could never run.
void ScenarioPools::add_tasks(std::uint32_t queue, Part& part) {
  const PoolSpec& pool = *queues_[queue].pool;
  const Amount most_mib = std::min(pool.memory_limit_mib, pool.memory_cap_mib);
  for (const std::uint32_t index : arrival_order(trace_)) {
    if (routes_[index] != queue) continue;
    const TraceJob& job = trace_.jobs[index];
    const JobDemand& demand = trace_.demand(index);
    if (demand.memory_mib > most_mib) {
      run_.refuse(index, fmt::format("it needs more than the {} MiB that the pool {} allows",
                                     most_mib, quote_briefly(queues_[queue].name)));
    } else if (demand.nodes > 1 || demand.milligpus > 0) {
      run_.refuse(index, "a pool's task has one node and no gpu");
    } else {
      part.jobs.push_back(index);
      part.tasks.push_back({static_cast<double>(job.arrival), job.cpu_demand, job.cpu_seconds,
                            demand.memory_mib, job.priority});
    }
  }
}

void ScenarioPools::record_stays(const Part& part, const PoolHistory& history, Amount concurrency,
                                 bool numbers_lanes) {
  for (std::size_t i = 0; i < part.tasks.size(); ++i) {
    const PoolTask& task = part.tasks[i];
    const PoolHistory::Stay& stay = history.tasks[i];
    if (stay.end < 0) continue;
    ScenarioRun::Job& job = run_.jobs[part.jobs[i]];
    job.state = JobOutcome::State::kCompleted;
    job.worker = static_cast<std::int32_t>(part.first_worker + stay.worker);
    job.start = stay.start;
    job.end = stay.end;
    job.alone = task.cpu_seconds / task.cpu_demand;
    if (numbers_lanes) job.lanes.insert(part.first_lane + stay.worker * concurrency + stay.slot);
    if (const double memory = static_cast<double>(task.memory_mib) * memory_.scale; memory > 0) {
      run_.uses.push_back({stay.start, stay.end, memory, part.jobs[i], memory_.type});
    }
  }
}

void ScenarioPools::record_paces_and_overruns(const Part& part, const PoolHistory& history) {
  for (const PoolHistory::Pace& pace : history.paces) {
    if (history.tasks[pace.task].end < 0) continue;
    run_.uses.push_back(
        {pace.start, pace.end, pace.cpus * cpu_.scale, part.jobs[pace.task], cpu_.type});
  }
  for (const PoolHistory::Overrun& overrun : history.overruns) {
    run_.overruns.push_back({overrun.start, overrun.end, overrun.peak_mib,
                             part.workers[overrun.worker].memory_mib,
                             part.first_worker + overrun.worker, part.jobs[overrun.task]});
  }
}

}  // namespace rq
