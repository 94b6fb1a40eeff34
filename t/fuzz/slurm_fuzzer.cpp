// Reads the bytes as a slurm.conf, as each file beside one, and as a state file; and runs the queue
// of whatever cluster comes of that.

#include <cstdint>

#include "slurm/forecast.hpp"
#include "slurm/read/config_reader.hpp"

namespace {

using namespace rq;

void ask(slurm::Cluster read) {
  if (read.config.nodes.size() > 100) return;
  const auto cluster = std::make_shared<const slurm::Cluster>(std::move(read));
  slurm::Controller controller(cluster, cluster->accounting, cluster->latest);
  for (const slurm::Reservation& one : cluster->reservations) controller.add_reservation(one);
  controller.continue_ids_after(cluster->last_id);
  for (const slurm::ListedJob& job : cluster->jobs) controller.adopt(job);
  if (controller.jobs().size() > 100) return;
  slurm::view_queue(controller, {}, true);
  slurm::advise(controller, slurm::read_job_options(nullptr, "-n 3 -t 10"), "ana");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Input input{"/nonexistent/fuzz", std::string(reinterpret_cast<const char*>(data), size)};
  const Input conf{"slurm.conf",
                   "AccountingStorageEnforce=limits,qos\nPriorityWeightFairshare=9\n"
                   "NodeName=c[01-08],g[1-2] CPUs=16 RealMemory=256000 Gres=gpu:4\n"
                   "PartitionName=main Nodes=ALL Default=YES\nPartitionName=gpu Nodes=g[1-2]\n"};
  for (int use = 0; use < 4; ++use) {
    try {
      Warnings warnings;
      slurm::Cluster cluster = slurm::read_cluster(use == 0 ? input : conf,
                                                   std::span(&input, use == 1 ? 1 : 0), warnings);
      if (use == 2) slurm::read_topology(input, cluster.config, warnings);
      if (use == 3) slurm::read_gres_conf(input, cluster.config);
      ask(std::move(cluster));
    } catch (const Error&) {
    }
  }
  return 0;
}
