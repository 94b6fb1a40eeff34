#include "site/stat_report.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "engine/outline.hpp"

namespace rq {
namespace {

void write_members(JsonWriter& json, const Timings& timings) {
  json.member("count", timings.count()).member("min", timings.min()).member("max", timings.max());
  json.member("mean", timings.mean()).member("median", timings.percentile(0.5));
  json.member("p99", timings.percentile(0.99));
}

}  // namespace

std::vector<TypeUse> use_by_type(Engine& engine) {
  const Graph& graph = engine.graph();
  const PruneFilters& filters = engine.ledger().filters();
  std::vector<TypeUse> uses;
  for (TypeId type = 0; type < graph.type_count(); ++type) {
    const bool is_leaf = engine.tree().facts(type).leaves > 0;
    if (engine.tree().facts(type).vertices == 0) continue;
    if (filters.total(type) == 0 || (!is_leaf && type != kNode && filters.used(type) == 0)) {
      continue;
    }
    const auto kind = std::ranges::find(graph.kinds(), type, &Kind::type);
    uses.push_back({graph.type_name(type), kind->unit, filters.used(type), filters.total(type)});
  }
  for (const SubsystemId s : engine.subsystems().subspan(1)) {
    for (const Outline::Use& use : outline_of(engine, s, graph.root(s)).uses) {
      if (engine.tree().facts(use.type).vertices > 0 || use.total == 0) continue;
      uses.push_back({graph.type_name(use.type), use.unit, use.used, use.total});
    }
  }
  return uses;
}

std::int64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} * 1024;
}

void write_members(JsonWriter& json, const Statistics& statistics, std::span<const TypeUse> uses) {
  write_members(json.key("matched").begin_object(), statistics.placed);
  write_members(json.end_object().key("failed").begin_object(), statistics.failed);
  json.end_object().key("by_load").begin_array();
  for (std::size_t band = 0; band < statistics.placed_by_load.size(); ++band) {
    json.begin_object().member("from", Statistics::kLoadBounds[band]);
    write_members(json.member("to", Statistics::kLoadBounds[band + 1]),
                  statistics.placed_by_load[band]);
    json.end_object();
  }
  json.end_array().key("use").begin_object();
  for (const TypeUse& use : uses) {
    json.key(use.type).begin_object().member("used", use.used).member("total", use.total);
    json.member("unit", use.unit).end_object();
  }
  json.end_object().member("peak_memory_bytes", peak_memory_bytes());
}

}  // namespace rq
