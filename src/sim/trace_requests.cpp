// Turns what a trace's jobs ask for into requests for one machine.
#include <map>

#include "sim/gpu_model_filter.hpp"

namespace rq {
namespace {

/// Null if the machine has nothing of the type.
const Kind* kind_of(const Graph& graph, std::string_view type) {
  const auto id = graph.find_type(type);
  const auto found = std::ranges::find(graph.kinds(), id, &Kind::type);
  return found == graph.kinds().end() ? nullptr : &*found;
}

class Translator {
 public:
  Translator(const Trace& trace, const Graph& graph, Warnings& warnings)
      : trace_(trace),
        warnings_(warnings),
        node_(kind_of(graph, "node")),
        core_(kind_of(graph, "core")),
        memory_(kind_of(graph, "memory")),
        gpu_(kind_of(graph, "gpu")),
        gpu_share_(kind_of(graph, kGpuShareType)) {
    if (core_ == nullptr) throw Error(trace.source, 0, "the machine has no cores to run jobs on");
    for (const JobDemand& demand : trace.demands) {
      if (demand.gpu_models.empty() || models_.contains(demand.gpu_models)) continue;
      models_[demand.gpu_models] = std::make_shared<GpuModelFilter>(demand.gpu_models);
    }
    for (VertexId v = 0; v < graph.size() && !models_.empty() && !knows_models_; ++v) {
      const auto admits = [&](const auto& models) { return models.second->admits(graph, v); };
      knows_models_ = graph.type(v) == kNode && (graph.properties(v).contains(kGpuModelProperty) ||
                                                 std::ranges::any_of(models_, admits));
    }
  }

  Request request_for(const JobDemand& demand) {
    Request request{.source = trace_.source};
    // Memory and gpus are of use only beside the cores.
    const bool needs_node = demand.memory_mib > 0 || demand.milligpus > 0;
    const Amount nodes = std::max<Amount>(demand.nodes, needs_node ? 1 : 0);
    if (nodes > 0 && describes(node_ != nullptr, "nodes")) {
      Entry slot{.type = "slot", .label = "task", .with = part_of(demand, nodes)};
      request.resources = {{.type = "node", .count = Count(nodes), .with = {std::move(slot)}}};
    } else {
      request.resources = part_of(demand, 1);
      for (Entry& entry : request.resources) entry.exclusive = entry.exclusive.value_or(true);
    }
    if (!demand.gpu_models.empty() && describes(knows_models_, "gpu models")) {
      request.constraint = models_.at(demand.gpu_models);
    }
    return request;
  }

 private:
  std::vector<Entry> part_of(const JobDemand& demand, Amount parts) {
    const auto part = [&](Amount amount, Amount grain) {
      return Count(
          std::max<Amount>(divide_rounding_up(divide_rounding_up(amount, parts), grain), 1));
    };
    std::vector<Entry> entries;
    entries.push_back({"core", part(demand.millicores, is_milli(core_->unit) ? 1 : kMilli)});
    if (demand.memory_mib > 0 && describes(memory_ != nullptr, "memory")) {
      // Recipes that give memory no unit mean gigabytes.
      entries.push_back(memory_->unit.empty() ? Entry{"memory", part(demand.memory_mib, 1024)}
                                              : Entry{"memory", part(demand.memory_mib, 1), "MiB"});
    }
    if (demand.milligpus > 0 && describes(gpu_ != nullptr, "gpus")) {
      Entry& gpus = entries.emplace_back(Entry{"gpu", part(demand.milligpus, kMilli)});
      if (gpu_share_ != nullptr) {
        // Asking through the gpu keeps a share on one of them, and keeps whole ones whole.
        const Amount share = std::min(demand.milligpus, kMilli);
        gpus.with = {{std::string(kGpuShareType), Count(share)}};
        if (share < kMilli) gpus.exclusive = false;
      }
    }
    return entries;
  }

  /// Returns `is_known`, and warns once if it is false.
  bool describes(bool is_known, std::string_view what) {
    if (is_known) return true;
    const std::string warning = Error::located(
        trace_.source, 0,
        fmt::format("jobs ask for {}, which the machine does not describe; that part is ignored",
                    what));
    if (std::ranges::find(warnings_, warning) == warnings_.end()) warnings_.push_back(warning);
    return false;
  }

  const Trace& trace_;
  Warnings& warnings_;
  const Kind* node_;
  const Kind* core_;
  const Kind* memory_;
  const Kind* gpu_;
  const Kind* gpu_share_;
  std::map<std::string, std::shared_ptr<const GpuModelFilter>> models_;
  bool knows_models_ = false;
};

}  // namespace

std::vector<Request> requests_for(const Trace& trace, const Graph& graph, Warnings& warnings) {
  Translator translator(trace, graph, warnings);
  std::vector<Request> requests;
  requests.reserve(trace.demands.size());
  for (const JobDemand& demand : trace.demands) requests.push_back(translator.request_for(demand));
  return requests;
}

}  // namespace rq
