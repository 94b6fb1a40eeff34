#include "site/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace rq {
namespace {

constexpr double kBucketsPerE = 100;
constexpr double kLeastTime = 1e-9;

}  // namespace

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

}  // namespace rq
