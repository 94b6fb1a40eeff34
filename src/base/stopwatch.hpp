// Wall time on the monotonic clock.
#pragma once

#include <cstdint>
#include <ctime>

namespace rq {

/// Nanoseconds on a clock that never goes back.
using Instant = std::int64_t;

constexpr std::int64_t nanoseconds(const timespec& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

inline Instant this_instant() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return nanoseconds(now);
}

/// Measures wall time from its construction.
class Stopwatch {
 public:
  Instant start() const { return start_; }
  double seconds() const { return static_cast<double>(this_instant() - start_) * 1e-9; }

 private:
  Instant start_ = this_instant();
};

}  // namespace rq
