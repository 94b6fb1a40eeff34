#include "slurm/select/demand.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"

namespace rq::slurm {
namespace {

constexpr const char* kBadGres = "Invalid generic resource (gres) specification";

void complete_nodes(JobShape& shape) {
  std::vector<std::string> hosts = expand_hosts(shape.nodelist);
  std::ranges::sort(hosts);
  const Amount named = std::unique(hosts.begin(), hosts.end()) - hosts.begin();
  if (shape.max_nodes > 0 && named > shape.max_nodes) {
    throw Rejection("invalid number of nodes",
                    fmt::format("it names {}, and asks for at most {}", counted(named, "node"),
                                shape.max_nodes));
  }
  shape.min_nodes = std::max<Amount>({shape.min_nodes, named, 1});
  if (shape.tasks > 0) {
    shape.min_nodes = std::min(shape.min_nodes, shape.tasks);
    shape.max_nodes = std::min(shape.max_nodes, shape.tasks);
  } else if (shape.max_nodes == 0 || shape.max_nodes == shape.min_nodes) {
    shape.tasks = shape.min_nodes * shape.tasks_per_node;
  }
}

void complete_gpus(JobShape& shape) {
  if (shape.gpus_per_task > 0 && shape.tasks == 0) {
    if (shape.gpus > 0) {
      shape.tasks = divide_rounding_up(shape.gpus, shape.gpus_per_task);
    } else if (shape.max_nodes == 0) {
      throw Rejection(kBadGres, "--gpus-per-task needs a count of tasks or of gpus");
    }
  }
  if (shape.gpus > 0 && shape.gpus < shape.min_nodes) {
    throw Rejection(kBadGres, "it asks for fewer gpus than nodes");
  }
  if (shape.tasks_per_gpu > 0 && shape.gpus_per_task > 0) {
    throw Rejection(kBadGres, "--ntasks-per-gpu and --gpus-per-task exclude each other");
  }
  const Amount on_each = count_gpus(shape.gres_per_node);
  if (shape.gpus > 0 && on_each > 0) {
    if (shape.gpus % on_each != 0 || shape.gpus / on_each < shape.min_nodes ||
        (shape.max_nodes > 0 && shape.gpus / on_each > shape.max_nodes)) {
      throw Rejection(kBadGres, "its gpus are not its nodes times the gpus of each");
    }
    shape.min_nodes = shape.max_nodes = std::exchange(shape.gpus, 0) / on_each;
  }
  if (shape.gpus_per_task > 0 && on_each > 0) {
    shape.tasks_per_node = std::max<Amount>(on_each / std::exchange(shape.gpus_per_task, 0), 1);
  } else if (shape.gpus_per_task > 0) {
    shape.gpus = saturating_multiply(std::max(shape.tasks, shape.min_nodes), shape.gpus_per_task);
  }
  if (shape.tasks_per_gpu == 0) return;
  if (shape.gpus == 0 && on_each == 0) {
    if (shape.tasks == 0) throw Rejection(kBadGres, "--ntasks-per-gpu needs tasks or gpus");
    shape.gpus = divide_rounding_up(shape.tasks, shape.tasks_per_gpu);
  }
  const Amount gpus = std::max(shape.gpus, saturating_multiply(on_each, shape.min_nodes));
  shape.tasks = saturating_multiply(gpus, shape.tasks_per_gpu);
}

/// The partition's comes before the cluster's.
JobDefaults defaults_in(const Partition& partition, const Config& config) {
  const JobDefaults& own = partition.defaults;
  const JobDefaults& all = config.defaults;
  return {own.memory.per != Memory::kUnset ? own.memory : all.memory,
          own.max_memory.per != Memory::kUnset ? own.max_memory : all.max_memory,
          own.cpus_per_gpu > 0 ? own.cpus_per_gpu : all.cpus_per_gpu,
          own.memory_per_gpu > 0 ? own.memory_per_gpu : all.memory_per_gpu};
}

void apply_job_defaults(JobShape& shape, const JobDefaults& defaults) {
  if (gpus_per_node(shape) == 0) {
    shape.cpus_per_gpu = 0;
    if (shape.memory.per == Memory::kGpu) shape.memory = {};
  } else if (shape.cpus_per_gpu == 0 && shape.cpus_per_task == 0) {
    shape.cpus_per_gpu = defaults.cpus_per_gpu;
  }
  shape.cpus_per_task = std::max<Amount>(shape.cpus_per_task, 1);
  for (const Memory& memory : {defaults.memory, defaults.max_memory, Memory{Memory::kNode, 0}}) {
    if (shape.memory.per == Memory::kUnset) shape.memory = memory;
  }
}

/// Over MaxMemPerCPU a job gets more CPUs. Returns false if it is over MaxMemPerNode.
bool obey_max_memory(JobShape& shape, const Memory& most, const Node& node) {
  Memory& memory = shape.memory;
  if (most.per == Memory::kUnset || memory.per == Memory::kGpu) return true;
  if (memory.per == Memory::kCpu && most.per == Memory::kCpu) {
    const Amount times = std::max<Amount>(divide_rounding_up(memory.mib, most.mib), 1);
    shape.cpus_per_task = std::min(shape.cpus_per_task * std::min(times, kMaxCount), kMaxCount);
    memory.mib = divide_rounding_up(memory.mib, times);
    return true;
  }
  if (memory.per == Memory::kCpu) {
    const Amount tasks =
        std::max({shape.tasks_per_node, Amount{1},
                  shape.max_nodes > 0 ? divide_rounding_up(shape.tasks, shape.max_nodes) : 0});
    const Amount cpus =
        shape.is_exclusive ? node.cpus() : saturating_multiply(tasks, shape.cpus_per_task);
    return saturating_multiply(memory.mib, cpus) <= most.mib;
  }
  const Amount mib = memory.mib > 0 ? memory.mib : node.memory;
  if (most.per == Memory::kNode) return mib <= most.mib;
  const Amount cpus = divide_rounding_up(mib, most.mib);
  if (shape.tasks_per_node > 0) {
    shape.cpus_per_task =
        std::max(shape.cpus_per_task, divide_rounding_up(cpus, shape.tasks_per_node));
  }
  shape.min_cpus_per_node = std::max(shape.min_cpus_per_node, cpus);
  return true;
}

void count_nodes(Demand& demand, const Partition& partition) {
  JobShape& shape = demand.shape;
  Amount in_quotas = 0;
  for (const Constraint::Quota& quota : demand.constraint.quotas) in_quotas += quota.count;
  if (shape.max_nodes == 0) shape.min_nodes = std::max(shape.min_nodes, in_quotas);
  demand.asked_min_nodes = shape.min_nodes;
  demand.asked_max_nodes = shape.max_nodes;
  if (shape.tasks_per_node > 0) {
    shape.min_nodes =
        std::max(shape.min_nodes, divide_rounding_up(shape.tasks, shape.tasks_per_node));
  }

  const bool takes_most = (shape.max_nodes > 0 && !shape.uses_min_nodes) || shape.spreads;
  // A count that was given and is beyond the partition's holds the job, unless its QOS allows it.
  if (shape.max_nodes == 0) {
    shape.min_nodes = std::max(shape.min_nodes, partition.min_nodes);
    shape.max_nodes = std::min(partition.max_nodes, kMaxNodes);
  }
  if (shape.tasks > 0) {
    shape.max_nodes = std::min(shape.max_nodes, std::max(shape.tasks, shape.min_nodes));
  }
  if (shape.gpus > 0) {
    shape.max_nodes = std::min(shape.max_nodes, std::max(shape.gpus, shape.min_nodes));
  }
  const bool is_bounded = shape.tasks > 0 || demand.asked_max_nodes > 0;
  demand.wanted_nodes =
      takes_most && is_bounded ? std::max(shape.max_nodes, shape.min_nodes) : shape.min_nodes;
}

void choose_eligible(Demand& demand, const Partition& partition, const Config& config) {
  const JobShape& shape = demand.shape;
  try {
    demand.constraint = read_constraint(shape.constraint, config);
    if (!shape.prefer.empty()) {
      std::vector<NodeSet>& choices = demand.constraint.choices;
      const std::vector<NodeSet> preferred = read_constraint(shape.prefer, config).choices;
      choices.insert(choices.begin(), preferred.begin(), preferred.end());
    }
  } catch (const Error& error) {
    throw Rejection("Invalid feature specification", error.what());
  }
  NodeSet allowed = partition.nodes;
  try {
    const NodeSet excluded = config.nodes_named(shape.exclude);
    allowed -= excluded;
    if (!shape.nodelist.empty()) demand.required = config.nodes_named(shape.nodelist);
    if (!demand.required.empty() && demand.required.intersects(excluded)) {
      throw Error("it both names and excludes a node");
    }
  } catch (const Error& error) {
    throw Rejection("Invalid node name specified", error.what());
  }
  demand.eligible = config.no_nodes();
  for (NodeSet& choice : demand.constraint.choices) demand.eligible |= choice &= allowed;
}

Tres tres_asked(const Demand& demand, const Partition& partition, const Config& config) {
  const JobShape& shape = demand.shape;
  const Amount nodes = demand.asked_min_nodes;
  Tres tres = {{"cpu", demand.cpus}, {"node", nodes}};
  for (const Gres& gres : shape.gres_per_node) {
    add_gres(tres, gres, saturating_multiply(gres.count, nodes));
  }
  add_gres(tres, {"gpu", shape.gpu_type, 0}, shape.gpus);
  const Amount gpus = amount_in(tres, "gres/gpu");

  const Memory& memory = shape.memory;
  tres["mem"] = saturating_multiply(memory.mib, memory.per == Memory::kCpu   ? demand.cpus
                                                : memory.per == Memory::kGpu ? gpus
                                                                             : nodes);
  tres["billing"] = partition.billing_for(tres, config.priority.bills_largest);
  return tres;
}

}  // namespace

Amount gpus_per_node(const JobShape& shape) {
  const Amount gpus = count_gpus(shape.gres_per_node);
  if (gpus > 0 || shape.gpus == 0) return gpus;
  return std::max<Amount>(shape.gpus_per_task * std::max<Amount>(shape.tasks_per_node, 1), 1);
}

JobShape completed(JobShape shape) {
  complete_nodes(shape);
  complete_gpus(shape);
  if (shape.tasks > kMaxCount || shape.gpus > kMaxCount || shape.tasks_per_node > kMaxCpusOfNode) {
    throw Rejection(kNoSuchNodes, "it asks for more tasks or gpus than Slurm can count");
  }
  return shape;
}

Demand demand_in(const Partition& partition, const JobShape& asked, const Config& config) {
  Demand demand{completed(asked)};
  JobShape& shape = demand.shape;
  for (const Gres& gres : shape.gres_per_node) {
    if (std::ranges::count(config.gres_names, gres.name) > 0) continue;
    throw Rejection(kBadGres, "the cluster has no generic resource " + quote_briefly(gres.name));
  }
  if (shape.gpus > 0 && std::ranges::count(config.gres_names, "gpu") == 0) {
    throw Rejection(kBadGres, "the cluster has no gpus");
  }
  choose_eligible(demand, partition, config);

  const JobDefaults defaults = defaults_in(partition, config);
  apply_job_defaults(shape, defaults);
  demand.asked_cpus = saturating_multiply(
      shape.overcommits ? shape.min_nodes : std::max(shape.tasks, shape.min_nodes),
      shape.cpus_per_task);
  shape.is_exclusive |= partition.is_exclusive;
  const std::size_t first = partition.nodes.find_first();
  demand.exceeds_max_memory = !obey_max_memory(shape, defaults.max_memory,
                                               config.nodes[first == NodeSet::npos ? 0 : first]);
  demand.takes_least_loaded = partition.takes_least_loaded || config.takes_least_loaded;
  count_nodes(demand, partition);

  const Amount tasks_on_each = shape.overcommits ? 1 : std::max<Amount>(shape.tasks_per_node, 1);
  shape.min_cpus_per_node =
      std::max(shape.min_cpus_per_node, saturating_multiply(tasks_on_each, shape.cpus_per_task));
  shape.min_cpus_per_node = std::min(shape.min_cpus_per_node, kMaxCount / 2);
  demand.cpus =
      std::max(saturating_multiply(shape.overcommits ? 0 : shape.tasks, shape.cpus_per_task),
               saturating_multiply(demand.asked_min_nodes, shape.min_cpus_per_node));
  demand.tres = tres_asked(demand, partition, config);
  // This default applies only when nodes are chosen, so limits and priorities do not see it.
  if (asked.memory.per == Memory::kUnset && gpus_per_node(shape) > 0 &&
      defaults.memory_per_gpu > 0) {
    shape.memory = {Memory::kGpu, defaults.memory_per_gpu};
  }
  return demand;
}

}  // namespace rq::slurm
