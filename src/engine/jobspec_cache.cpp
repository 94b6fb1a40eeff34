#include "engine/jobspec_cache.hpp"

#include <sys/stat.h>

#include <ctime>

namespace rq {
namespace {

constexpr std::size_t kMaxFiles = 8192;
constexpr std::size_t kMaxBytes = std::size_t{32} << 20;

std::int64_t nanoseconds(const timespec& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// File times move in ticks: of the kernel's timer, or of whole seconds on some file systems.
bool may_change_unnoticed(const timespec& changed) {
  const std::int64_t tick_ns = changed.tv_nsec == 0 ? 2'000'000'000 : 20'000'000;
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const std::int64_t age_ns = nanoseconds(now) - nanoseconds(changed);
  return age_ns < tick_ns && age_ns > -tick_ns;
}

}  // namespace

const std::shared_ptr<const Query>& JobspecCache::get(const std::string& path) {
  struct stat status {};
  const bool is_regular = ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  const Version version{status.st_dev, status.st_ino, status.st_size, nanoseconds(status.st_ctim)};
  auto known = files_.find(path);
  if (known != files_.end() && is_regular && known->second.version == version &&
      known->second.text.empty()) {
    return known->second.query;
  }

  const bool is_unsettled = !is_regular || may_change_unnoticed(status.st_ctim);
  Input input = read_input(path, kMaxJobspecBytes);
  if (known == files_.end() || input.text.empty() || known->second.text != input.text) {
    auto query = std::make_shared<const Query>(reader_.parse(input));
    bytes_ += input.text.size();
    if (files_.size() >= kMaxFiles || bytes_ > kMaxBytes) {
      files_.clear();
      bytes_ = input.text.size();
    }
    known = files_.insert_or_assign(path, File{std::move(query), {}, {}}).first;
  }
  known->second.version = version;
  known->second.text = is_unsettled ? std::move(input.text) : std::string();
  return known->second.query;
}

}  // namespace rq
