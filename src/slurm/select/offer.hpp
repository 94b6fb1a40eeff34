// What one node could give a job, and what the job gets of the nodes that were chosen.
#pragma once

#include "slurm/select/demand.hpp"
#include "slurm/select/room.hpp"

namespace rq::slurm {

struct Offer {
  /// Why a node offers nothing.
  enum Lack { kNoLack, kCpus, kMemory, kGres, kTmpDisk, kIdleness };

  std::size_t node = 0;
  Amount cpus = 0;
  /// Only if the job asks for gpus in all, and not for each node.
  Amount gpus = 0;
  /// The node's Weight and then, among equals, the fewer gpus the heavier.
  Amount weight = 0;
  /// The CPUs of a core that the job would use.
  Amount threads = 1;
  Lack lack = kNoLack;
};

Offer offer_of(std::size_t node, const Demand& demand, const Room& room, const Config& config);

/// Lays the tasks and gpus out over the offers, which are by rising node, and rounds up to cores.
Allocation lay_out(std::span<const Offer> chosen, const Demand& demand, const Room& room,
                   const Config& config);

}  // namespace rq::slurm
