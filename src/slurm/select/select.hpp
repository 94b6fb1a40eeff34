// The nodes that cons_tres would give a job. Like Slurm's, the search may miss a way that exists.
#pragma once

#include "slurm/select/demand.hpp"
#include "slurm/select/room.hpp"

namespace rq::slurm {

/// Of the `usable` nodes, with the room as it is. It adds the steps that it takes to `work`.
std::optional<Allocation> select_nodes(const Demand& demand, const NodeSet& usable,
                                       const Room& room, const Config& config,
                                       std::uint64_t* work = nullptr);

/// Those that could take a part of it.
NodeSet nodes_that_offer(const Demand& demand, NodeSet nodes, const Room& room,
                         const Config& config);

/// For a demand that `select_nodes` fails: what the nodes of its partition lack, in plain words.
std::string why_no_nodes(const Demand& demand, const Partition& partition, const NodeSet& usable,
                         const Room& room, const Config& config);

}  // namespace rq::slurm
