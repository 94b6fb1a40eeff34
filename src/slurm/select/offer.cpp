#include "slurm/select/offer.hpp"

namespace rq::slurm {
namespace {

bool serves(const Gres& own, std::string_view name, std::string_view type) {
  return own.name == name && (type.empty() || own.type == type);
}

Amount free_gres(std::size_t n, std::string_view name, std::string_view type, const Room& room,
                 const Node& node) {
  Amount count = 0;
  for (std::size_t g = 0; g < node.gres.size(); ++g) {
    if (serves(node.gres[g], name, type)) count += room.gres(n, g);
  }
  return count;
}

Amount threads_used(const JobShape& shape, const Node& node) {
  Amount threads = node.threads;
  if (shape.tasks_per_core > 0) {
    threads = std::min(threads, saturating_multiply(shape.tasks_per_core, shape.cpus_per_task));
  }
  return shape.threads_per_core > 0 ? std::min(threads, shape.threads_per_core) : threads;
}

/// The CPUs of a core that memory is counted for.
Amount threads_charged(const JobShape& shape, const Node& node) {
  return shape.threads_per_core > 0 ? std::min(node.threads, shape.threads_per_core) : node.threads;
}

/// Cuts the offer down to the CPUs that the free memory allows.
void limit_by_memory(Offer& offer, const JobShape& shape, const Node& node, Amount free,
                     bool counts_used_cpus) {
  const Memory& memory = shape.memory;
  if (memory.per == Memory::kCpu && memory.mib > 0) {
    const Amount cores = free / (memory.mib * threads_charged(shape, node));
    offer.cpus =
        shape.is_exclusive && cores < node.cores
            ? 0
            : std::min(offer.cpus, counts_used_cpus ? free / memory.mib : cores * offer.threads);
  } else if (memory.per == Memory::kNode && free < (memory.mib > 0 ? memory.mib : node.memory)) {
    offer.cpus = 0;
  }
}

/// Returns false if the node has too few of a generic resource, or too little beside its gpus.
bool limit_by_gres(Offer& offer, const JobShape& shape, const Room& room, const Node& node,
                   Amount memory) {
  for (const Gres& gres : shape.gres_per_node) {
    if (free_gres(offer.node, gres.name, gres.type, room, node) < gres.count) return false;
  }
  const Amount least = gpus_per_node(shape);
  if (least == 0) return true;
  const Amount free =
      free_gres(offer.node, "gpu", shape.gpus > 0 ? shape.gpu_type : "", room, node);
  Amount gpus = free;
  if (shape.memory.per == Memory::kGpu) gpus = std::min(gpus, memory / shape.memory.mib);
  if (shape.is_exclusive && gpus < free) return false;
  if (shape.cpus_per_gpu > 0) gpus = std::min(gpus, offer.cpus / shape.cpus_per_gpu);
  if (gpus < least || (shape.max_nodes == 1 && gpus < shape.gpus)) return false;

  constexpr Amount kMostCounted = 255;
  const Amount of_use =
      shape.is_exclusive ? gpus : std::min(gpus, shape.gpus > 0 ? shape.gpus : least);
  offer.weight -= std::min(of_use, kMostCounted);
  if (shape.gpus_per_task > 0) {
    Amount tasks = std::min(gpus / shape.gpus_per_task, offer.cpus / shape.cpus_per_task);
    if (shape.tasks_per_node > 0) tasks = std::min(tasks, shape.tasks_per_node);
    gpus = tasks * shape.gpus_per_task;
    if (shape.cpus_per_gpu == 0) offer.cpus = tasks * shape.cpus_per_task;
  }
  if (shape.gpus > 0) offer.gpus = gpus;
  return true;
}

/// One task on each node, then those that fill its last core, and then a core's worth in turn.
std::vector<Amount> spread_tasks(std::span<const Offer> chosen, const Demand& demand) {
  const JobShape& shape = demand.shape;
  const Amount nodes = std::ssize(chosen);
  if (shape.overcommits || shape.tasks_per_node > 0) {
    return std::vector<Amount>(
        nodes, shape.overcommits
                   ? 1
                   : std::max(shape.tasks_per_node, shape.min_cpus_per_node / shape.cpus_per_task));
  }
  std::vector<Amount> tasks(nodes, 1);
  Amount left =
      std::max(demand.cpus, nodes * shape.min_cpus_per_node) / shape.cpus_per_task - nodes;
  const auto add = [&](std::size_t i, Amount wanted) {
    Amount most = chosen[i].cpus / shape.cpus_per_task;
    if (shape.gpus_per_task > 0) most = std::min(most, chosen[i].gpus / shape.gpus_per_task);
    const Amount more = std::max<Amount>(std::min({wanted, left, most - tasks[i]}), 0);
    tasks[i] += more;
    left -= more;
    return more;
  };
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    add(i, shape.cpus_per_task % chosen[i].threads / shape.cpus_per_task);
  }
  for (Amount added = 1; left > 0 && added > 0;) {
    added = 0;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      added += add(i, std::max<Amount>(chosen[i].threads / shape.cpus_per_task, 1));
    }
  }
  // Those for which no node has room are dealt out all the same, and get what CPUs are left there.
  for (std::size_t i = 0; i < tasks.size() && left > 0 && shape.gpus_per_task == 0; ++i) {
    ++tasks[i];
    --left;
  }
  return tasks;
}

/// The gpus that were asked for in all: those of each task, or one a node and the rest in order.
std::vector<Amount> spread_gpus(std::span<const Offer> chosen, std::span<const Amount> tasks,
                                const JobShape& shape) {
  std::vector<Amount> gpus(chosen.size());
  Amount left = shape.gpus - std::ssize(chosen);
  for (std::size_t i = 0; i < gpus.size() && shape.gpus > 0; ++i) {
    const Amount more = std::clamp<Amount>(left, 0, chosen[i].gpus - 1);
    left -= more;
    gpus[i] = shape.gpus_per_task > 0 ? tasks[i] * shape.gpus_per_task : 1 + more;
  }
  return gpus;
}

void take_gres(NodeShare& share, const Gres& wanted, const Room& room, const Node& node) {
  share.gres.resize(node.gres.size());
  Amount left = wanted.count;
  for (std::size_t g = 0; g < node.gres.size(); ++g) {
    if (!serves(node.gres[g], wanted.name, wanted.type)) continue;
    const Amount part = std::min(left, room.gres(share.node, g) - share.gres[g]);
    share.gres[g] += part;
    left -= part;
  }
}

}  // namespace

Offer offer_of(std::size_t n, const Demand& demand, const Room& room, const Config& config) {
  const JobShape& shape = demand.shape;
  const Node& node = config.nodes[n];
  Offer offer{.node = n, .weight = node.weight * 256, .threads = threads_used(shape, node)};
  const auto lacking = [&](Offer::Lack lack) { return Offer{.node = n, .lack = lack}; };
  const Amount least = shape.max_nodes == 1 ? demand.cpus : shape.min_cpus_per_node;

  offer.cpus = room.cores(n) * offer.threads;
  if (offer.cpus < least || shape.threads_per_core > node.hardware_threads) {
    return lacking(Offer::kCpus);
  }
  if (shape.is_exclusive && room.cores(n) < node.cores) return lacking(Offer::kIdleness);
  if (shape.tmp_disk > node.tmp_disk) return lacking(Offer::kTmpDisk);
  const Amount memory = config.tracks_memory ? room.memory(n) : node.memory;
  if (config.tracks_memory || shape.memory.per == Memory::kNode) {
    limit_by_memory(offer, shape, node, memory, config.counts_used_cpus);
  }
  // Only where memory goes by the CPU does Slurm round down to whole tasks.
  if (shape.cpus_per_task > 1 && shape.memory.per == Memory::kCpu && config.tracks_memory) {
    offer.cpus -= offer.cpus % shape.cpus_per_task;
  }
  if (offer.cpus < std::max<Amount>(least - least % shape.cpus_per_task, 1)) {
    return lacking(Offer::kMemory);
  }
  if ((shape.gpus > 0 || !shape.gres_per_node.empty()) &&
      !limit_by_gres(offer, shape, room, node, memory)) {
    return lacking(Offer::kGres);
  }
  // Beside gpus, a node offers no more CPUs than the tasks that it may get, so that none fits best.
  const bool has_fixed_tasks =
      shape.tasks_per_node > 0 || (shape.tasks > 0 && shape.max_nodes == 1);
  if (has_fixed_tasks && gpus_per_node(shape) > 0 && shape.cpus_per_gpu == 0 &&
      !shape.is_exclusive) {
    offer.cpus = std::min(offer.cpus, least);
  }
  return offer;
}

Allocation lay_out(std::span<const Offer> chosen, const Demand& demand, const Room& room,
                   const Config& config) {
  const JobShape& shape = demand.shape;
  const std::vector<Amount> tasks = spread_tasks(chosen, demand);
  const std::vector<Amount> gpus = spread_gpus(chosen, tasks, shape);
  Allocation allocation;
  allocation.reserve(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    NodeShare& share = allocation.emplace_back(NodeShare{chosen[i].node});
    const Node& node = config.nodes[share.node];
    for (const Gres& gres : shape.gres_per_node) take_gres(share, gres, room, node);
    if (gpus[i] > 0) take_gres(share, {"gpu", shape.gpu_type, gpus[i]}, room, node);
    if (shape.is_exclusive) {
      for (const Gres& gres : node.gres) take_gres(share, gres, room, node);
    }
    Amount held_gpus = 0;
    for (std::size_t g = 0; g < share.gres.size(); ++g) {
      held_gpus += node.gres[g].name == "gpu" ? share.gres[g] : 0;
    }

    const Amount cpus = std::max(std::min(tasks[i] * shape.cpus_per_task, chosen[i].cpus),
                                 held_gpus * shape.cpus_per_gpu);
    share.cores = shape.tasks_per_core == 1
                      ? tasks[i] * divide_rounding_up(shape.cpus_per_task, chosen[i].threads)
                      : divide_rounding_up(cpus, chosen[i].threads);
    share.cores = shape.is_exclusive ? node.cores : std::min(share.cores, room.cores(share.node));
    if (config.counts_used_cpus && !shape.is_exclusive) share.cpus = cpus;
    const Memory& memory = shape.memory;
    const Amount mib = memory.per == Memory::kCpu
                           ? memory.mib * share.counted_cpus(threads_charged(shape, node))
                       : memory.per == Memory::kGpu ? memory.mib * held_gpus
                       : memory.mib > 0             ? memory.mib
                                                    : node.memory;
    if (config.tracks_memory) share.memory = std::min(mib, room.memory(share.node));
  }
  return allocation;
}

}  // namespace rq::slurm
