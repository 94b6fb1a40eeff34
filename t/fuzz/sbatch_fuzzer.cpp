// Reads the bytes as a batch script and as typed options, and asks a small cluster about the job.

#include <cstdint>

#include "slurm/forecast.hpp"
#include "slurm/neutral/machine.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rq;
  static const auto cluster = [] {
    Warnings warnings;
    return std::make_shared<const slurm::Cluster>(slurm::read_cluster(
        {"slurm.conf",
         "MaxArraySize=20\nLicenses=cad:2\nNodeName=c[01-04] CPUs=4 RealMemory=9000 Feature=a\n"
         "NodeName=g[1-2] CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000 Gres=gpu:a40:4 "
         "Feature=b\n"
         "PartitionName=main Nodes=ALL Default=YES MaxMemPerCPU=2000\n"
         "PartitionName=gpu Nodes=g[1-2] DefCpuPerGPU=2 DefMemPerGPU=100 MaxMemPerNode=50000\n"},
        {}, warnings));
  }();
  const Input input{"fuzz", std::string(reinterpret_cast<const char*>(data), size)};
  try {
    const slurm::JobOptions options = slurm::is_batch_script(input.text)
                                          ? slurm::read_job_options(&input)
                                          : slurm::read_job_options(nullptr, input.text);
    slurm::advise(slurm::Controller(cluster, {}, 0), options, "ana");
    slurm::plain_request(options);
  } catch (const Error&) {
  }
  return 0;
}
