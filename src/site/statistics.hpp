#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "engine/engine.hpp"

namespace rq {

/// A summary of times in seconds, in bounded memory. Percentiles are good to one part in 200.
class Timings {
 public:
  using Buckets = std::map<int, std::uint64_t>;

  Timings() = default;
  Timings(double min, double max, double sum, Buckets buckets);

  void add(double seconds);
  void add(const Timings& other);

  std::uint64_t count() const { return count_; }
  /// All are 0 if there are no times.
  double min() const { return min_; }
  double max() const { return max_; }
  double sum() const { return sum_; }
  double mean() const { return count_ == 0 ? 0 : sum_ / static_cast<double>(count_); }
  /// `fraction` is 0.5 for the median.
  double percentile(double fraction) const;
  /// By a hundred times the natural logarithm of the time.
  const Buckets& buckets() const { return buckets_; }

 private:
  std::uint64_t count_ = 0;
  double min_ = 0;
  double max_ = 0;
  double sum_ = 0;
  Buckets buckets_;
};

/// The match times that `stat` reports.
struct Statistics {
  /// In percent. A match counts in the band of the load that it met.
  static constexpr std::array<int, 5> kLoadBounds = {0, 30, 60, 80, 100};

  Timings placed;
  Timings failed;
  std::array<Timings, kLoadBounds.size() - 1> placed_by_load;

  void add_placed(double seconds, double load);
  void add(const Statistics& other);
  std::vector<Timings*> all() {
    std::vector<Timings*> timings = {&failed, &placed};
    for (Timings& band : placed_by_load) timings.push_back(&band);
    return timings;
  }
};

struct TypeUse {
  std::string_view type;
  std::string unit;
  Amount used;
  Amount total;
};

/// Of the types that jobs could be given: leaves, whatever is held, and what is drawn from the
/// auxiliary subsystems.
std::vector<TypeUse> use_by_type(const Engine& engine);

/// Of the whole process.
std::int64_t peak_memory_bytes();

}  // namespace rq
