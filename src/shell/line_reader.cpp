#include "shell/line_reader.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "io/input.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{64} << 20;

bool ends_line(char c) { return c == '\n' || c == '\r'; }

}  // namespace

std::optional<std::string> LineReader::read_line() {
  std::size_t end = next_;
  // Each byte is looked at once, however many reads the line takes.
  while ((end = std::ranges::find_if(buffer_.begin() + end, buffer_.end(), ends_line) -
                buffer_.begin()) == buffer_.size()) {
    buffer_.erase(0, std::exchange(next_, 0));
    end = buffer_.size();
    if (!read_more()) {
      if (buffer_.empty()) return std::nullopt;
      buffer_ += '\n';
    }
    if (std::exchange(is_at_start_, false)) decode_start();
  }
  std::string line = buffer_.substr(next_, end - next_);
  next_ = end + (buffer_.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  return line;
}

bool LineReader::read_more() {
  if (is_at_end_) return false;
  if (buffer_.size() > kMaxBytes) throw Error("standard input", 0, "a line has more than 64 MiB");
  before_waiting_();
  char chunk[65536];
  const ssize_t count = ::read(STDIN_FILENO, chunk, sizeof chunk);
  after_waiting_();
  if (count > 0) buffer_.append(chunk, count);
  if (count < 0) buffer_.clear();  // Half a line must not run.
  is_at_end_ = count <= 0;
  return !is_at_end_;
}

/// Text with a byte-order mark, UTF-16 and gzip come from files, so waiting for the end is safe.
void LineReader::decode_start() {
  const auto first = static_cast<unsigned char>(buffer_.front());
  const bool has_nul = buffer_.find('\0') < 2;
  if (first != 0x1f && first < 0xef && !has_nul) return;
  while (read_more()) {
  }
  buffer_ = decode_input("standard input", std::move(buffer_), kMaxBytes).text;
}

}  // namespace rq
