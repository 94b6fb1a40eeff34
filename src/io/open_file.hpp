// A file descriptor that closes itself.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "io/input.hpp"

namespace rq {

/// "cannot open: Permission denied", by errno.
inline std::string errno_cause(std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  return "cannot " + std::string(action) + ": " + reason;
}

class OpenFile {
 public:
  /// A file that this creates is for its owner alone.
  explicit OpenFile(const std::string& path, int flags = O_RDONLY)
      : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0600)) {
    if (fd_ < 0) throw UnreadableFile(path, 0, errno_cause("open"));
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { ::close(fd_); }

  int fd() const { return fd_; }

 private:
  int fd_;
};

}  // namespace rq
