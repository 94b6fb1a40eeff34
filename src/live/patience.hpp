// Waiting that can be cut short, and exponential back-off with jitter.
#pragma once

#include <condition_variable>
#include <random>

#include "live/log.hpp"

namespace rq::service {

/// Tells threads that it is time to end.
class StopSignal {
 public:
  void set() {
    const std::lock_guard lock(mutex_);
    is_set_ = true;
    changed_.notify_all();
  }
  /// False, and at once, if it is set.
  bool pause(Clock::duration length) {
    std::unique_lock lock(mutex_);
    return !changed_.wait_for(lock, length, [&] { return is_set_; });
  }
  bool is_set() {
    const std::lock_guard lock(mutex_);
    return is_set_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_set_ = false;
};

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
