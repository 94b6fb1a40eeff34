// Takes a file's version from stat.
#include "io/file_version.hpp"

#include <sys/stat.h>

#include <cstdlib>

#include "base/stopwatch.hpp"

namespace rq {

std::optional<FileVersion> FileVersion::of(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? of(status) : std::nullopt;
}

std::optional<FileVersion> FileVersion::of(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return FileVersion{status.st_dev, status.st_ino, status.st_size, nanoseconds(status.st_ctim)};
}

bool FileVersion::may_change_unnoticed() const {
  // File times move in ticks: of the kernel's timer, or of whole seconds on some file systems.
  const std::int64_t tick_ns = changed_ns % 1'000'000'000 == 0 ? 2'000'000'000 : 20'000'000;
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return std::abs(nanoseconds(now) - changed_ns) < tick_ns;
}

}  // namespace rq
