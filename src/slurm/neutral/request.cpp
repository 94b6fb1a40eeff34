// A batch script as a request for the ordinary matcher.
#include "base/spelling.hpp"
#include "sim/feature_filter.hpp"
#include "sim/gpu_model_filter.hpp"
#include "slurm/neutral/machine.hpp"
#include "slurm/select/demand.hpp"

namespace rq::slurm {
namespace {

/// What one node or one task gets.
std::vector<Entry> entries_for(const JobShape& shape, Amount cpus, Amount gpus, Amount threads) {
  cpus = std::max(cpus, saturating_multiply(gpus, shape.cpus_per_gpu));
  std::vector<Entry> entries = {{"core", Count(divide_rounding_up(cpus, threads))}};
  const Memory& memory = shape.memory;
  const Amount mib = saturating_multiply(memory.mib, memory.per == Memory::kCpu   ? cpus
                                                     : memory.per == Memory::kGpu ? gpus
                                                                                  : 1);
  if (mib > 0) entries.push_back({"memory", Count(mib), "MiB"});
  if (gpus > 0) entries.push_back({"gpu", Count(gpus)});
  for (const Gres& gres : shape.gres_per_node) {
    if (gres.name != "gpu") entries.push_back({"gres/" + gres.name, Count(gres.count)});
  }
  return entries;
}

}  // namespace

Request request_for(const JobShape& shape, Amount threads, const std::string& source) {
  Request request{source};
  const auto doubt = [&](std::string_view what) {
    request.doubts.push_back(Error::located(
        source, 0, fmt::format("only -P slurm on a Slurm cluster follows {}", what)));
  };
  const Amount cpus_per_task = std::max<Amount>(shape.cpus_per_task, 1);
  const Amount nodes = std::max(
      shape.min_nodes,
      shape.tasks_per_node > 0 ? divide_rounding_up(shape.tasks, shape.tasks_per_node) : 1);
  const bool is_whole =
      shape.is_exclusive || (shape.memory.per == Memory::kNode && shape.memory.mib == 0);
  const bool goes_by_node =
      is_whole || shape.memory.per == Memory::kNode || !shape.gres_per_node.empty() ||
      (shape.gpus > 0 && shape.gpus_per_task == 0) || shape.min_cpus_per_node > cpus_per_task;
  const bool has_fixed_nodes = shape.max_nodes == nodes || shape.tasks_per_node > 0;
  if (!has_fixed_nodes && !goes_by_node && nodes == 1 && shape.tasks > 1) {
    request.resources = {{.type = "slot",
                          .count = Count(shape.tasks),
                          .label = "task",
                          .with = entries_for(shape, cpus_per_task, shape.gpus_per_task, threads),
                          .on_one_node = true}};
    return request;
  }

  const Amount tasks = shape.tasks_per_node > 0
                           ? shape.tasks_per_node
                           : divide_rounding_up(std::max(shape.tasks, nodes), nodes);
  if (!has_fixed_nodes && (shape.tasks > nodes || shape.gpus > nodes)) {
    request.warnings.push_back(Error::located(
        source, 0,
        fmt::format("it is taken to ask for exactly {}; give -N", counted(nodes, "node"))));
  }
  if (shape.is_contiguous || shape.tmp_disk > 0) doubt("--contiguous and --tmp");
  const Amount cpus = std::max(saturating_multiply(shape.overcommits ? 1 : tasks, cpus_per_task),
                               shape.min_cpus_per_node);
  const Amount gpus = std::max(gpus_per_node(shape), divide_rounding_up(shape.gpus, nodes));
  Entry node{
      .type = "node",
      .count = Count(nodes),
      .with = {{.type = "slot", .label = "task", .with = entries_for(shape, cpus, gpus, threads)}}};
  if (is_whole) node.exclusive = true;
  request.resources = {std::move(node)};
  return request;
}

Request plain_request(const JobOptions& options) {
  JobShape shape;
  try {
    shape = completed(options.shape);
  } catch (const Rejection& rejection) {
    throw Error(options.source, 0, rejection.what());
  }
  Request request = request_for(shape, 1, options.source);
  request.name = options.name;
  request.duration = options.limit >= kHorizon ? 0 : options.limit;
  if (!options.partitions.empty()) request.queue = options.partitions.front();
  for (const Doubt& doubt : options.doubts) request.doubts.push_back(doubt.text);

  std::string features = shape.constraint;
  std::ranges::replace(features, ',', '&');
  // The filter lets '&' bind first, which is the same as from the left unless '|' comes before it.
  const bool is_plain =
      features.find_first_of("[(*") == std::string::npos &&
      features.find('&', std::min(features.find('|'), features.size())) == std::string::npos;
  if (is_plain && !features.empty()) request.constraint = std::make_shared<FeatureFilter>(features);
  std::string model = shape.gpu_type;
  for (const Gres& gres : shape.gres_per_node) model = gres.name == "gpu" ? gres.type : model;
  if (!model.empty()) {
    request.constraint = both(request.constraint, std::make_shared<GpuModelFilter>(model));
  }
  const std::pair<bool, std::string_view> others[] = {
      {!is_plain, "such a --constraint"},        {!shape.nodelist.empty(), "--nodelist"},
      {!shape.exclude.empty(), "--exclude"},     {!options.dependency.empty(), "--dependency"},
      {!options.begin.empty(), "--begin"},       {options.is_held, "--hold"},
      {!options.licenses.empty(), "--licenses"}, {!options.reservation.empty(), "--reservation"}};
  for (const auto& [is_given, what] : others) {
    if (is_given) {
      request.doubts.push_back(
          Error::located(options.source, 0, fmt::format("only a Slurm cluster follows {}", what)));
    }
  }
  if (options.partitions.size() > 1) {
    request.warnings.push_back(
        Error::located(options.source, 0, "only its first partition is taken, as its queue"));
  }
  if (!options.array.empty()) {
    request.warnings.push_back(
        Error::located(options.source, 0, "only one task of its array is taken"));
  }
  return request;
}

}  // namespace rq::slurm
