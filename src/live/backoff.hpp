// Exponential back-off with jitter.
#pragma once

#include <algorithm>
#include <random>

#include "live/log.hpp"

namespace rq::service {

class Backoff {
 public:
  Backoff(Clock::duration first, Clock::duration longest) : first_(first), longest_(longest) {}

  /// Twice the last, or `least` if that is more; and up to a quarter on top, so that those who
  /// failed together do not come back together.
  Clock::duration next(Clock::duration least = {}) {
    thread_local std::minstd_rand random{std::random_device()()};
    last_ = std::clamp(2 * last_, first_, longest_);
    const Clock::duration wait = std::max(last_, least);
    return wait +
           Clock::duration(std::uniform_int_distribution<Clock::rep>(0, wait.count() / 4)(random));
  }
  void reset() { last_ = {}; }

 private:
  Clock::duration first_;
  Clock::duration longest_;
  Clock::duration last_ = {};
};

}  // namespace rq::service
