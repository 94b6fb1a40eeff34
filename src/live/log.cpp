#include "live/log.hpp"

namespace rq::service {

void Log::inform(std::string_view text) {
  const std::lock_guard lock(mutex_);
  write_("INFO: " + std::string(text));
}

void Log::warn(const std::string& text) {
  constexpr std::size_t kMaxRecent = 1000;
  const std::lock_guard lock(mutex_);
  if (Clock::now() - recent_since_ > std::chrono::minutes(1) || recent_.size() >= kMaxRecent) {
    recent_.clear();
    recent_since_ = Clock::now();
  }
  if (recent_.insert(text).second) write_("WARNING: " + text);
}

}  // namespace rq::service
