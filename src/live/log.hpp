#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_set>

namespace rq::service {

using Clock = std::chrono::steady_clock;

/// The service's messages, for any thread.
class Log {
 public:
  /// `write` gets one message at a time, without a line end.
  explicit Log(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  void inform(std::string_view text);
  /// A fault that lasts is met again and again, so each text is written about once a minute.
  void warn(const std::string& text);

 private:
  std::mutex mutex_;
  std::function<void(std::string_view)> write_;
  std::unordered_set<std::string> recent_;
  Clock::time_point recent_since_;
};

}  // namespace rq::service
