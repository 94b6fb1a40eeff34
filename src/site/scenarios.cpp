// Chooses, enlarges and sifts the machine that a scenario runs on.
#include "site/scenarios.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/spelling.hpp"
#include "sched/quota/controller.hpp"
#include "sim/scenario_machine.hpp"
#include "site/load.hpp"

namespace rq {
namespace {

/// Marks the nodes that the filter refuses as down, so that they count for nothing, and says so.
bool take_out_of_service(Graph& graph, const NodeFilter& filter, Warnings& warnings) {
  std::map<std::string, Amount> by_reason;
  for (VertexId v = 0; v < graph.size(); ++v) {
    if (graph.type(v) != kNode || filter.admits(graph, v)) continue;
    ++by_reason[filter.reason(graph, v)];
    graph.set_down(v, true);
  }
  for (const auto& [reason, nodes] : by_reason) {
    warnings.push_back(fmt::format("the replay leaves out {}: {}", counted(nodes, "node"), reason));
  }
  return !by_reason.empty();
}

std::optional<Graph> graph_for(const MachineSpec& machine, const ReplayBasis& basis,
                               Warnings& warnings) {
  if (!machine.file.empty()) {
    return load_graph(read_input(machine.file, basis.options.max_file_bytes), "",
                      {.allowlist = {}, .max_vertices = basis.options.load.max_vertices}, warnings);
  }
  if (machine.nodes > 0) return uniform_machine(machine, basis.options.load.max_vertices);
  if (machine.cores > 0 || basis.cores > 0 || basis.graph == nullptr) return std::nullopt;
  return *basis.graph;
}

Amount cores_for(const MachineSpec& machine, const ReplayBasis& basis, const Trace& trace) {
  if (machine.cores > 0) return machine.cores;
  if (basis.cores == 0 && trace.machine_cores == 0) {
    throw Error(trace.source, 0,
                "it does not say what machine to run on: load one with -L, or give --cores N");
  }
  const Amount cores = basis.cores > 0 ? basis.cores : trace.machine_cores;
  if (machine.added_nodes == 0) return cores;
  if (trace.machine_nodes == 0) {
    throw Error("`add-nodes` needs a machine with nodes, or MaxNodes in the trace's header");
  }
  const Amount added = saturating_multiply(machine.added_nodes, trace.machine_cores);
  return saturating_add(cores, added / trace.machine_nodes);
}

}  // namespace

Scenario make_scenario(std::string name, QueueConfig config, const ReplayBasis& basis,
                       const Trace& trace) {
  Scenario scenario{
      .name = std::move(name), .config = std::move(config), .settings = basis.options.settings};
  scenario.settings.vocabulary = {};
  for (auto& [kind, system] : scenario.config.systems) {
    if (auto emptied = system->emptied()) system = std::move(emptied);
  }
  std::set<std::string_view> doubts;
  for (const QueueSpec& queue : scenario.config.queues) {
    doubts.insert(queue.doubts.begin(), queue.doubts.end());
  }
  for (const std::string_view doubt : doubts) {
    scenario.warnings.push_back(
        fmt::format("{}; so it is unknown whether jobs would start this soon", doubt));
  }
  const MachineSpec& machine = scenario.config.machine;
  if (!machine.match_policy.empty()) scenario.settings.policy = machine.match_policy;
  std::optional<Graph> graph = graph_for(machine, basis, scenario.warnings);
  scenario.reserve = basis.reserve.value_or(graph ? Reserve::kResources : Reserve::kCount);
  if (graph) {
    if (machine.added_nodes > 0) {
      add_nodes(*graph, machine.added_nodes, basis.options.load.max_vertices);
    }
    const System& system = system_of(*graph);
    scenario.settings.vocabulary = system.vocabulary;
    scenario.filter = system.filter();
    const bool is_sifted =
        scenario.filter && take_out_of_service(*graph, *scenario.filter, scenario.warnings);
    scenario.cores = std::llround(std::floor(total_holdings(*graph).cpus + 1e-6));
    if (scenario.cores == 0 && !is_sifted) throw Error("the machine has no cores that are up");
  } else {
    scenario.cores = cores_for(machine, basis, trace);
    if (scenario.reserve == Reserve::kResources) {
      graph = uniform_machine({.cores = scenario.cores}, basis.options.load.max_vertices);
    }
  }
  if (!machine.match_policy.empty() && scenario.reserve == Reserve::kCount) {
    scenario.warnings.emplace_back("`match-policy` has no effect on a replay by count");
  }
  if (graph) scenario.graph = std::make_shared<const Graph>(std::move(*graph));
  return scenario;
}

}  // namespace rq
