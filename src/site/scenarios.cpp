// Chooses the machine that a scenario runs on, enlarges it, and marks the unusable nodes as down.
#include "site/scenarios.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/spelling.hpp"
#include "kube/node_pools.hpp"
#include "sched/quota/controller.hpp"
#include "sim/scenario_machine.hpp"
#include "site/load.hpp"
#include "site/node_groups.hpp"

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

/// A timeline meets all the running pods. Other traces find only those that come with the nodes.
std::vector<Snapshot::Job> residents_of(const Engine& engine, const Trace& trace) {
  if (!kube::is_cluster(engine.graph())) return {};
  std::vector<Snapshot::Job> jobs = engine.snapshot().jobs;
  std::erase_if(jobs, [&](const Snapshot::Job& job) {
    return trace.script ? kube::found_pod_of(job) == nullptr : !kube::is_daemon(job);
  });
  for (Snapshot::Job& job : jobs) job.window = Window::from(0, 0);
  return jobs;
}

/// Rounds down, but not for the error in a sum of fractions.
Amount whole_cores(double cpus) { return std::llround(std::floor(cpus + 1e-6)); }

/// On a machine that is only a count.
Amount cores_of_groups(const MachineSpec& machine) {
  double cores = 0;
  for (const NodeGroupSpec& group : machine.groups) {
    if (group.cpus == 0 || (machine.autoscaler.is_on && group.is_elastic())) {
      throw Error(group.source, group.line,
                  "on a machine that is only a count of cores, a group needs `cores` and cannot be "
                  "autoscaled");
    }
    cores += group.cpus * static_cast<double>(group.nodes.value_or(group.least));
  }
  return whole_cores(cores);
}

/// Gives the groups their nodes.
void add_fleet(Scenario& scenario, Snapshot& base, const ReplayBasis& basis, const Trace& trace) {
  const MachineSpec& machine = scenario.config.machine;
  Fleet fleet{lay_out(base, machine.groups, machine.autoscaler.is_on, basis.options.load),
              machine.autoscaler};
  for (const NodeGroupSpec& group : machine.groups) {
    if (group.most || group.nodes || group.is_bought() || !machine.autoscaler.is_on) continue;
    scenario.warnings.push_back(
        Error::located(group.source, group.line, "without a `max`, the group is not autoscaled"));
  }
  const bool has_pools = std::ranges::any_of(
      scenario.config.queues, [](const QueueSpec& queue) { return queue.pool.has_value(); });
  if (has_pools || scenario.reserve == Reserve::kCount) {
    if (!fleet.scales() && !trace.script) return;
    throw Error(fmt::format("{} cannot go with {}", trace.script ? "a timeline" : "an autoscaler",
                            has_pools ? "worker pools" : "--reserve count"));
  }
  fleet.residents = std::move(base.jobs);
  if (trace.script) {
    fleet.requests = trace.script->requests;
    for (Request& request : fleet.requests) kube::refit(request, base.graph);
    const kube::CatalogPtr catalog =
        basis.catalog ? basis.catalog : std::make_shared<kube::Catalog>();
    fleet.make_judge = [catalog](Engine& engine) { return kube::judge_of_pods(engine, catalog); };
    scenario.settings.make_referee = system_of(base.graph).make_referee;
  }
  scenario.fleet = std::make_shared<const Fleet>(std::move(fleet));
}

}  // namespace

std::optional<Snapshot> base_machine(const MachineSpec& machine, const ReplayBasis& basis,
                                     const Trace& trace, Warnings& warnings) {
  std::optional<Graph> graph = graph_for(machine, basis, warnings);
  const bool is_the_sites = graph && machine.file.empty() && machine.nodes == 0;
  // A queue file's groups are a machine by themselves, while an offer adds to a header's.
  const bool has_count =
      machine.cores > 0 || basis.cores > 0 ||
      (trace.machine_cores > 0 && std::ranges::all_of(machine.groups, &NodeGroupSpec::is_offer));
  const bool has_fleet = trace.script || !machine.groups.empty();
  if (!graph && !has_count && !machine.groups.empty()) {
    graph = empty_machine(trace.script != nullptr);
  }
  if (trace.script && !(graph && kube::is_cluster(*graph))) {
    throw Error(
        trace.source, 0,
        "a timeline needs Kubernetes nodes from -L, or else just node groups from --queues");
  }
  if (!graph) return std::nullopt;
  if (machine.added_nodes > 0) {
    add_nodes(*graph, machine.added_nodes, basis.options.load.max_vertices);
  }
  Snapshot base{std::move(*graph)};
  if (has_fleet && is_the_sites && basis.engine != nullptr) {
    base.jobs = residents_of(*basis.engine, trace);
  }
  return base;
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
  std::optional<Snapshot> base = base_machine(machine, basis, trace, scenario.warnings);
  scenario.reserve = basis.reserve.value_or(base ? Reserve::kResources : Reserve::kCount);
  std::optional<Graph> graph;
  if (base) {
    if (trace.script || !machine.groups.empty()) add_fleet(scenario, *base, basis, trace);
    graph = std::move(base->graph);
    const System& system = system_of(*graph);
    scenario.settings.vocabulary = system.vocabulary;
    // A manifest has tolerations of its own.
    if (!trace.script) scenario.filter = system.filter();
    const bool has_left_out_nodes =
        scenario.filter && take_out_of_service(*graph, *scenario.filter, scenario.warnings);
    scenario.cores = whole_cores(total_holdings(*graph).cpus);
    const bool may_grow = scenario.fleet && scenario.fleet->scales();
    if (scenario.cores == 0 && !has_left_out_nodes && !may_grow) {
      throw Error("the machine has no cores that are up");
    }
  } else {
    scenario.cores = saturating_add(cores_for(machine, basis, trace), cores_of_groups(machine));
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
