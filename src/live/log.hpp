// The service's log and its clock.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <unordered_set>

#include "base/error.hpp"

namespace rq::service {

using Clock = std::chrono::steady_clock;

/// The service's messages, for any thread.
class Log {
 public:
  /// `write` gets one message at a time, without a line end.
  explicit Log(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  void inform(std::string_view text) {
    const std::lock_guard lock(mutex_);
    write_("INFO: " + std::string(text));
  }
  /// A fault that lasts is met again and again, so each text is written about once a minute.
  void warn(const std::string& text) {
    constexpr std::size_t kMaxRecent = 1000;
    const std::lock_guard lock(mutex_);
    if (Clock::now() - recent_since_ > std::chrono::minutes(1) || recent_.size() >= kMaxRecent) {
      recent_.clear();
      recent_since_ = Clock::now();
    }
    if (recent_.insert(text).second) write_("WARNING: " + text);
  }
  void warn(const Warnings& warnings) {
    for (const std::string& warning : warnings) warn(warning);
  }

 private:
  std::mutex mutex_;
  std::function<void(std::string_view)> write_;
  std::unordered_set<std::string> recent_;
  Clock::time_point recent_since_;
};

}  // namespace rq::service
