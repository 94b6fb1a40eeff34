#include "sim/scenario.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/spelling.hpp"
#include "sim/scenario_machine.hpp"
#include "site/load.hpp"

namespace rq {
namespace {

std::string pool_description(const PoolSpec& pool) {
  std::string text = counted(pool.concurrency, "task") + " a node";
  if (pool.nodes > 0) text += " on " + counted(pool.nodes, "node");
  if (pool.cpu_limit != kNoCpuBound) text += fmt::format(", limit {}", pool.cpu_limit);
  if (pool.cpu_cap != kNoCpuBound) text += fmt::format(", cap {}", pool.cpu_cap);
  if (pool.memory_limit_mib != kUnbounded) {
    text += fmt::format(", {} MiB a task", pool.memory_limit_mib);
  }
  if (pool.memory_cap_mib != kUnbounded) {
    text += fmt::format(", {} MiB a node", pool.memory_cap_mib);
  }
  return pool.dispatch == Dispatch::kLeastLoaded ? text + ", least loaded" : text;
}

std::optional<Graph> graph_for(const MachineSpec& machine, const Site& site, Warnings& warnings) {
  if (!machine.file.empty()) {
    return load_graph(read_input(machine.file, site.max_file_bytes), "",
                      {.allowlist = {}, .max_vertices = site.max_vertices}, warnings);
  }
  if (machine.nodes > 0) return uniform_machine(machine, site.max_vertices);
  if (machine.cores > 0 || site.cores > 0 || site.graph == nullptr) return std::nullopt;
  return *site.graph;
}

Amount cores_for(const MachineSpec& machine, const Site& site, const Trace& trace) {
  if (machine.cores > 0) return machine.cores;
  if (site.cores == 0 && trace.machine_cores == 0) {
    throw Error(trace.source, 0,
                "it does not say what machine to run on: load one with -L, or give --cores N");
  }
  const Amount cores = site.cores > 0 ? site.cores : trace.machine_cores;
  if (machine.added_nodes == 0) return cores;
  if (trace.machine_nodes == 0) {
    throw Error("`add-nodes` needs a machine with nodes, or MaxNodes in the trace's header");
  }
  const Amount added = saturating_multiply(machine.added_nodes, trace.machine_cores);
  return saturating_add(cores, added / trace.machine_nodes);
}

}  // namespace

Scenario make_scenario(std::string name, QueueConfig config, const Site& site, const Trace& trace) {
  Scenario scenario{
      .name = std::move(name), .config = std::move(config), .settings = site.settings};
  const MachineSpec& machine = scenario.config.machine;
  if (!machine.match_policy.empty()) scenario.settings.policy = machine.match_policy;
  std::optional<Graph> graph = graph_for(machine, site, scenario.warnings);
  scenario.reserve = site.reserve.value_or(graph ? Reserve::kResources : Reserve::kCount);
  if (graph) {
    if (machine.added_nodes > 0) add_nodes(*graph, machine.added_nodes, site.max_vertices);
    scenario.cores = std::llround(std::floor(total_holdings(*graph).cpus + 1e-6));
    if (scenario.cores == 0) throw Error("the machine has no cores that are up");
  } else {
    scenario.cores = cores_for(machine, site, trace);
    if (scenario.reserve == Reserve::kResources) {
      graph = uniform_machine({.cores = scenario.cores}, site.max_vertices);
    }
  }
  if (!machine.match_policy.empty() && scenario.reserve == Reserve::kCount) {
    scenario.warnings.emplace_back("`match-policy` has no effect on a replay by count");
  }
  if (graph) scenario.graph = std::make_shared<const Graph>(std::move(*graph));
  return scenario;
}

bool Scenario::is_random() const {
  return std::ranges::any_of(config.queues, [](const QueueSpec& queue) {
    return queue.pool && queue.pool->dispatch == Dispatch::kRandom;
  });
}

std::string Scenario::description() const {
  std::string text = counted(cores, "core");
  if (const Amount nodes = graph ? std::ssize(holdings_by_node(*graph)) : 0) {
    text += " on " + counted(nodes, "node");
  }
  std::vector<std::string_view> policies;
  for (const QueueSpec& queue : config.queues) {
    if (queue.pool || std::ranges::count(policies, queue.policy) > 0) continue;
    text += (policies.empty() ? ", " : " and ") + queue.policy;
    policies.push_back(queue.policy);
  }
  if (!policies.empty()) {
    text += reserve == Reserve::kCount ? " by count" : " by resources (-P " + settings.policy + ")";
  }
  for (const QueueSpec& queue : config.queues) {
    if (queue.pool) text += fmt::format("; {}: {}", queue.name, pool_description(*queue.pool));
  }
  return text;
}

std::string ScenarioRun::Refusal::text(const Trace& trace) const {
  return fmt::format("{} refused, first {}: {}", jobs, quote_briefly(trace.name(first_job)),
                     reason);
}

void ScenarioRun::refuse(std::size_t job, const std::string& reason) {
  constexpr std::size_t kMaxReasons = 10;
  jobs[job].state = JobOutcome::State::kRejected;
  auto known = std::ranges::find(refusals, reason, &Refusal::reason);
  if (known == refusals.end()) {
    if (refusals.size() <= kMaxReasons) {
      refusals.push_back({refusals.size() < kMaxReasons ? reason : "other reasons", 0, job});
    }
    known = refusals.end() - 1;
  }
  ++known->jobs;
}

std::int64_t ScenarioRun::add_band(std::string name, std::int64_t lanes) {
  const std::int64_t first = bands.empty() ? 0 : bands.back().first + bands.back().count;
  bands.push_back({std::move(name), first, lanes});
  return first;
}

}  // namespace rq
