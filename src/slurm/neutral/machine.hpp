// A Slurm cluster as a graph, and batch scripts as requests, so that every command works on them.
#pragma once

#include "engine/referee.hpp"
#include "graph/load_options.hpp"
#include "slurm/job_options.hpp"

namespace rq::slurm {

struct Config;

/// A trace counts each thread as a core, since Slurm reports CPUs.
enum class Cores { kPhysical, kCpus };

/// Switches, nodes, sockets, cores, gpus and pools. A node has a property for each feature, for
/// each type of gpu, for its weight, and "partition-NAME" for each partition.
Graph make_graph(const Config& config, const LoadOptions& options, Cores cores = Cores::kPhysical);
bool is_cluster(const Graph& graph);

/// For a machine that Slurm does not run, where a CPU is a core and features are properties. What a
/// request cannot say is a doubt. Throws Error if sbatch would refuse it anywhere.
Request plain_request(const JobOptions& options);
/// The same for a completed shape, with no filter. A core has so many CPUs.
Request request_for(const JobShape& shape, Amount threads, const std::string& source);

/// It chooses the nodes for the requests of `request_on` as cons_tres does.
std::unique_ptr<Referee> make_referee(Engine& engine);

}  // namespace rq::slurm
