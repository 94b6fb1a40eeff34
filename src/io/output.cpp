// Buffers writes, and keeps a failure until the next flush.
#include "io/output.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace rq {
namespace {

/// The kernel files large writes in large pieces, which is much quicker.
constexpr std::size_t kBufferSize = 256 << 10;

}  // namespace

Output::Output(int descriptor, std::string name)
    : descriptor_(descriptor), name_(std::move(name)), is_terminal_(isatty(descriptor) != 0) {}

Output::~Output() {
  if (descriptor_ != kInMemory) write_through(buffer_);
}

void Output::write(std::string_view text) {
  if (descriptor_ == kInMemory) {
    buffer_ += text;
    return;
  }
  if (buffer_.size() + text.size() > kBufferSize) {
    write_through(buffer_);
    buffer_.clear();
  }
  if (text.size() > kBufferSize) {
    write_through(text);
  } else {
    buffer_.reserve(kBufferSize);
    buffer_ += text;
  }
}

void Output::flush() {
  if (descriptor_ == kInMemory) return;
  write_through(buffer_);
  buffer_.clear();
  if (const int fault = std::exchange(fault_, 0)) {
    throw Error(name_, 0, fmt::format("cannot write: {}", std::strerror(fault)));
  }
}

bool Output::is_coloured() const {
  const char* const no_color = std::getenv("NO_COLOR");
  return is_terminal_ && (no_color == nullptr || *no_color == '\0');
}

void Output::write_through(std::string_view text) {
  while (!text.empty() && fault_ == 0) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno != EINTR) {
      fault_ = errno;
    }
  }
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < 0x20 && c != '\n' && c != '\t') || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += c;
    }
  }
  return shown;
}

}  // namespace rq
