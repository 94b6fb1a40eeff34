// What jobs hold of each node, and what is left. Slurm chooses by counts, not by particular cores.
#pragma once

#include "slurm/config.hpp"

namespace rq::slurm {

struct NodeShare {
  std::size_t node;
  Amount cores = 0;
  Amount memory = 0;
  /// Indexed as Node::gres, or empty for none.
  std::vector<Amount> gres = {};
  /// Under CR_CPU, those that the job uses; otherwise 0.
  Amount cpus = 0;

  /// What it counts as, if a core counts as so many.
  Amount counted_cpus(Amount threads) const {
    return cpus > 0 ? std::min(cpus, cores * threads) : cores * threads;
  }
};

/// By rising node.
using Allocation = std::vector<NodeShare>;

NodeSet nodes_of(const Allocation& allocation, const Config& config);
/// Without billing and licences.
Tres tres_of(const Allocation& allocation, const Config& config);

class Room {
 public:
  /// All is free.
  explicit Room(const Config& config);

  void take(const Allocation& allocation) {
    for (const NodeShare& share : allocation) add(share, -1);
  }
  void give_back(const Allocation& allocation) {
    for (const NodeShare& share : allocation) add(share, 1);
  }
  void add(const NodeShare& share, Amount sign) {
    Free& free = free_[share.node];
    free.cores += sign * share.cores;
    free.memory += sign * share.memory;
    for (std::size_t g = 0; g < share.gres.size(); ++g) {
      gres_[free.first_gres + g] += sign * share.gres[g];
    }
    open_[share.node] = free.cores > 0;
  }

  Amount cores(std::size_t node) const { return free_[node].cores; }
  Amount memory(std::size_t node) const { return free_[node].memory; }
  Amount gres(std::size_t node, std::size_t g) const { return gres_[free_[node].first_gres + g]; }
  /// The nodes with a free core.
  const NodeSet& open() const { return open_; }

 private:
  struct Free {
    Amount cores;
    Amount memory;
    std::size_t first_gres;
  };

  std::vector<Free> free_;
  std::vector<Amount> gres_;
  NodeSet open_;
};

}  // namespace rq::slurm
