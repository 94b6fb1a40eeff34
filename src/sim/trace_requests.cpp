// Turns what a trace's jobs hold into requests for one machine.
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/spelling.hpp"
#include "sim/feature_filter.hpp"
#include "sim/gpu_model_filter.hpp"
#include "sim/scenario_machine.hpp"

namespace rq {
namespace {

/// Null if the machine has nothing of the type.
const Kind* kind_of(const Graph& graph, std::string_view type) {
  const auto id = graph.find_type(type);
  const auto found = std::ranges::find(graph.kinds(), id, &Kind::type);
  return found == graph.kinds().end() ? nullptr : &*found;
}

/// What a job has on one node.
struct Portion {
  Amount millicores;
  Amount memory_mib;
  Amount milligpus;

  bool operator==(const Portion&) const = default;
};

/// Shares `total` out in whole grains, as evenly as `room` allows (water-filling), or evenly if it
/// has too little. Both lists fall.
std::vector<Amount> share_out(Amount total, Amount grain, std::span<const Amount> room) {
  Amount left = divide_rounding_up(total, grain);
  const auto add_grains = [&](Amount sum, Amount one) { return saturating_add(sum, one / grain); };
  const bool has_room = std::accumulate(room.begin(), room.end(), Amount{0}, add_grains) >= left;
  std::vector<Amount> parts(room.size());
  for (Amount open = std::ssize(room); open > 0; --open) {
    const Amount part = std::min(left / open, has_room ? room[open - 1] / grain : kUnbounded);
    parts[open - 1] = part * grain;
    left -= part;
  }
  return parts;
}

class Translator {
 public:
  Translator(const Trace& trace, const Graph& graph)
      : trace_(trace),
        graph_(graph),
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
    for (VertexId v = 0; v < graph.size(); ++v) {
      if (graph.type(v) != kNode) continue;
      for (const auto& property : graph.properties(v)) properties_.insert(property.first);
    }
    knows_models_ = properties_.contains(kGpuModelProperty) ||
                    std::ranges::any_of(models_, [&](const auto& one) { return knows(one.first); });
    if (std::ranges::any_of(trace.demands, [](const JobDemand& one) { return one.nodes > 1; })) {
      measure_nodes();
    }
  }

  /// So many jobs have that demand.
  Request request_for(const JobDemand& demand, std::size_t jobs) {
    Request request{.source = trace_.source};
    const auto describes = [&](bool is_asked, bool is_known, std::string_view what) {
      if (is_asked && !is_known) note_undescribed(what, jobs);
      return is_asked && is_known;
    };
    // Memory and gpus are of use only beside the cores.
    const bool needs_node = demand.memory_mib > 0 || demand.milligpus > 0 || demand.has_whole_nodes;
    const Amount nodes = std::max<Amount>(demand.nodes, needs_node ? 1 : 0);
    const bool has_nodes = describes(nodes > 0, node_ != nullptr, "nodes");
    const Portion all{
        demand.millicores,
        describes(demand.memory_mib > 0, memory_ != nullptr, "memory") ? demand.memory_mib : 0,
        describes(demand.milligpus > 0, gpu_ != nullptr, "gpus") ? demand.milligpus : 0};
    if (has_nodes) {
      for (const auto& [count, portion] : spread(all, nodes)) {
        const std::size_t others = request.resources.size();
        Entry slot{.type = "slot",
                   .label = others == 0 ? "task" : fmt::format("task{}", others),
                   .with = entries_for(portion)};
        Entry& entry = request.resources.emplace_back(
            Entry{.type = "node", .count = Count(count), .with = {std::move(slot)}});
        if (demand.has_whole_nodes) entry.exclusive = true;
      }
    } else {
      request.resources = entries_for(all);
      for (Entry& entry : request.resources) entry.exclusive = entry.exclusive.value_or(true);
    }
    if (describes(!demand.gpu_models.empty(), knows_models_, "gpu models")) {
      request.constraint = models_.at(demand.gpu_models);
    }
    if (describes(!demand.features.empty(), knows(demand.features), "features")) {
      request.constraint =
          both(request.constraint, std::make_shared<FeatureFilter>(demand.features));
    }
    return request;
  }

  void add_warnings(Warnings& warnings) const {
    for (const Remark& part : undescribed_) {
      warnings.push_back(Error::located(
          trace_.source, 0,
          fmt::format(
              "jobs ask for {}, which the machine does not describe; that part is ignored ({})",
              part.text, counted(static_cast<Amount>(part.jobs), "job"))));
    }
  }

 private:
  /// Whether some node has a property of one of these names.
  bool knows(std::string_view names) const {
    return std::ranges::any_of(split(names, "|&"),
                               [&](std::string_view name) { return properties_.contains(name); });
  }

  void note_undescribed(std::string_view what, std::size_t jobs) {
    auto known = std::ranges::find(undescribed_, what, &Remark::text);
    if (known == undescribed_.end()) known = undescribed_.insert(known, {std::string(what), 0});
    known->jobs += jobs;
  }

  void measure_nodes() {
    for (const Holdings& node : holdings_by_node(graph_)) {
      millicores_.push_back(std::llround(std::min(node.cpus * kMilli, 1e18)));
      mebibytes_.push_back(node.memory_mib);
      milligpus_.push_back(saturating_multiply(node.gpus, kMilli));
    }
    for (std::vector<Amount>* const room : {&millicores_, &mebibytes_, &milligpus_}) {
      std::ranges::sort(*room, std::greater());
    }
  }

  /// Each portion with the number of nodes that have it, the largest first.
  std::vector<std::pair<Amount, Portion>> spread(const Portion& all, Amount nodes) const {
    if (nodes == 1 || nodes > std::ssize(millicores_)) {
      const auto even = [&](Amount total) { return divide_rounding_up(total, nodes); };
      return {{nodes, {even(all.millicores), even(all.memory_mib), even(all.milligpus)}}};
    }
    const auto largest = [&](const std::vector<Amount>& room) {
      return std::span(room).first(nodes);
    };
    const bool has_whole_cores = all.millicores % kMilli == 0 && all.millicores >= nodes * kMilli;
    const std::vector<Amount> cores =
        share_out(all.millicores, has_whole_cores || !is_milli(core_->unit) ? kMilli : 1,
                  largest(millicores_));
    const std::vector<Amount> gpus = share_out(all.milligpus, kMilli, largest(milligpus_));
    // Rounded up, so that a few MiB do not set nodes apart.
    const std::vector<Amount> memory =
        share_out(divide_rounding_up(all.memory_mib, nodes) * nodes, 1, largest(mebibytes_));
    std::vector<std::pair<Amount, Portion>> portions;
    for (Amount node = 0; node < nodes; ++node) {
      const Portion portion{cores[node], memory[node], gpus[node]};
      if (portions.empty() || portions.back().second != portion) portions.emplace_back(0, portion);
      ++portions.back().first;
    }
    return portions;
  }

  std::vector<Entry> entries_for(const Portion& portion) const {
    const auto count = [](Amount amount, Amount grain) {
      return Count(std::max<Amount>(divide_rounding_up(amount, grain), 1));
    };
    std::vector<Entry> entries;
    entries.push_back({"core", count(portion.millicores, is_milli(core_->unit) ? 1 : kMilli)});
    if (portion.memory_mib > 0) {
      // Recipes that give memory no unit mean gigabytes.
      entries.push_back(memory_->unit.empty() ? Entry{"memory", count(portion.memory_mib, 1024)}
                                              : Entry{"memory", Count(portion.memory_mib), "MiB"});
    }
    if (portion.milligpus > 0) {
      Entry& gpus = entries.emplace_back(Entry{"gpu", count(portion.milligpus, kMilli)});
      if (gpu_share_ != nullptr) {
        // Asking through the gpu keeps a share on one of them, and keeps whole ones whole.
        const Amount share = std::min(portion.milligpus, kMilli);
        gpus.with = {{std::string(kGpuShareType), Count(share)}};
        if (share < kMilli) gpus.exclusive = false;
      }
    }
    return entries;
  }

  const Trace& trace_;
  const Graph& graph_;
  const Kind* node_;
  const Kind* core_;
  const Kind* memory_;
  const Kind* gpu_;
  const Kind* gpu_share_;
  std::map<std::string, std::shared_ptr<const GpuModelFilter>> models_;
  bool knows_models_ = false;
  /// That any node has.
  std::set<std::string_view> properties_;
  /// What the nodes have, each from the most down.
  std::vector<Amount> millicores_, mebibytes_, milligpus_;
  std::vector<Remark> undescribed_;
};

}  // namespace

std::vector<Request> requests_for(const Trace& trace, const Graph& graph, Warnings& warnings) {
  std::vector<std::size_t> jobs(trace.demands.size());
  for (const TraceJob& job : trace.jobs) ++jobs[job.demand];
  Translator translator(trace, graph);
  std::vector<Request> requests(jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i] > 0) requests[i] = translator.request_for(trace.demands[i], jobs[i]);
  }
  translator.add_warnings(warnings);
  return requests;
}

}  // namespace rq
