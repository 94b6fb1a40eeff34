#pragma once

#include <functional>
#include <optional>
#include <string>

namespace rq {

/// Lines from standard input when that is a pipe or a file, in any encoding that files may have.
class LineReader {
 public:
  /// `before_waiting` lets whoever feeds the pipe see the answers so far.
  LineReader(std::function<void()> before_waiting, std::function<void()> after_waiting)
      : before_waiting_(std::move(before_waiting)), after_waiting_(std::move(after_waiting)) {}

  /// Empty at the end, or when a signal ends the wait. Throws if a line is absurdly long.
  std::optional<std::string> read_line();

 private:
  bool read_more();
  void decode_start();

  std::function<void()> before_waiting_;
  std::function<void()> after_waiting_;
  std::string buffer_;
  std::size_t next_ = 0;
  bool is_at_start_ = true;
  bool is_at_end_ = false;
};

}  // namespace rq
