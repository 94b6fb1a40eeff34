// The jobs of `scontrol show jobs`.
#pragma once

#include "slurm/cluster.hpp"
#include "slurm/read/record.hpp"

namespace rq::slurm {

/// `in_use` is what a listing of nodes says that each has allocated, if there was one. What the
/// jobs do not account for goes to one more job, without an end.
void read_jobs(std::span<const Record> records, const std::optional<Allocation>& in_use,
               Cluster& cluster);

/// Counts of the node's own generic resources, from "gpu:a100:2(IDX:0-1)".
std::vector<Amount> read_gres_held(std::string_view text, const Node& node);

}  // namespace rq::slurm
