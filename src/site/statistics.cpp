#include "site/statistics.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "engine/outline.hpp"
#include "site/site.hpp"

namespace rq {
namespace {

constexpr double kBucketsPerE = 100;
constexpr double kLeastTime = 1e-9;

}  // namespace

Timings::Timings(double min, double max, double sum, Buckets buckets)
    : min_(min), max_(std::max(min, max)), sum_(sum), buckets_(std::move(buckets)) {
  for (const auto& [bucket, count] : buckets_) count_ += count;
}

void Timings::add(double seconds) {
  min_ = count_ == 0 ? seconds : std::min(min_, seconds);
  max_ = std::max(max_, seconds);
  sum_ += seconds;
  ++count_;
  ++buckets_[static_cast<int>(std::lround(std::log(std::max(seconds, kLeastTime)) * kBucketsPerE))];
}

void Timings::add(const Timings& other) {
  if (other.count_ == 0) return;
  min_ = count_ == 0 ? other.min_ : std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  sum_ += other.sum_;
  count_ += other.count_;
  for (const auto& [bucket, count] : other.buckets_) buckets_[bucket] += count;
}

double Timings::percentile(double fraction) const {
  const double rank = std::ceil(fraction * static_cast<double>(count_));
  std::uint64_t seen = 0;
  for (const auto& [bucket, count] : buckets_) {
    seen += count;
    if (static_cast<double>(seen) >= rank) {
      return std::clamp(std::exp(bucket / kBucketsPerE), min_, max_);
    }
  }
  return 0;
}

void Statistics::add_placed(double seconds, double load) {
  placed.add(seconds);
  std::size_t band = 0;
  while (band + 1 < placed_by_load.size() && load * 100 >= kLoadBounds[band + 1]) ++band;
  placed_by_load[band].add(seconds);
}

void Statistics::add(const Statistics& other) {
  placed.add(other.placed);
  failed.add(other.failed);
  for (std::size_t i = 0; i < placed_by_load.size(); ++i) {
    placed_by_load[i].add(other.placed_by_load[i]);
  }
}

std::vector<TypeUse> use_by_type(const Engine& engine) {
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

StatResult Site::stat() const {
  StatResult result{{}, statistics_, use_by_type(engine_)};
  for (const auto& child : children_) result.statistics.add(child->stat().statistics);
  return result;
}

Notes Site::reset_statistics() {
  statistics_ = {};
  for (const auto& child : children_) child->reset_statistics();
  return {};
}

}  // namespace rq
