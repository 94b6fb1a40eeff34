// Tells threads that it is time to end, and cuts their pauses short.
#pragma once

#include <condition_variable>

#include "live/log.hpp"

namespace rq::service {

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

}  // namespace rq::service
