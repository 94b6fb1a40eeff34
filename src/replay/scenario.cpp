#include "replay/scenario.hpp"

#include <fmt/core.h>

#include <cmath>

#include "formats/load.hpp"
#include "replay/scenario_machine.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxMachineBytes = std::size_t{4} << 30;

bool has_pools(const QueueConfig& config) {
  return std::ranges::any_of(config.queues, [](const QueueSpec& q) { return q.pool.has_value(); });
}

std::optional<Graph> graph_for(const MachineSpec& machine, const Site& site, Warnings& warnings) {
  if (!machine.file.empty()) {
    return load_graph(read_input(machine.file, kMaxMachineBytes), "", {}, warnings);
  }
  if (machine.nodes > 0) return uniform_machine(machine);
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
  std::optional<Graph> graph = graph_for(machine, site, scenario.warnings);
  scenario.reserve = site.reserve.value_or(graph ? Reserve::kResources : Reserve::kCount);
  if (graph) {
    if (machine.added_nodes > 0) add_nodes(*graph, machine.added_nodes);
    scenario.cores = std::llround(std::floor(total_holdings(*graph).cpus + 1e-6));
    if (scenario.cores == 0) throw Error("the machine has no cores that are up");
  } else {
    scenario.cores = cores_for(machine, site, trace);
    if (scenario.reserve == Reserve::kResources) graph = uniform_machine({.cores = scenario.cores});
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
  std::string text = fmt::format("{} cores", cores);
  if (const std::size_t nodes = graph ? holdings_by_node(*graph).size() : 0) {
    text += fmt::format(" on {} node{}", nodes, nodes == 1 ? "" : "s");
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
  return has_pools(config) ? text + ", worker pools" : text;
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

}  // namespace rq
