// From a file's bytes to UTF-8 with LF line ends: zlib undoes gzip, and iconv UTF-16.

#include "io/input_encoding.hpp"

#define ZLIB_CONST
#include <fmt/core.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <new>

#include "io/input.hpp"

namespace rq {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
/// Merely counting to a limit of gigabytes takes seconds, so a bomb is also known by its ratio.
/// Machine descriptions stay below 100.
constexpr std::size_t kMaxGzipRatio = 256;
constexpr std::size_t kAnyRatioBytes = 128 * kMebibyte;

/// Inflates the members of a gzip file, a piece at a time.
class Inflater {
 public:
  Inflater(std::string_view name, std::string_view bytes) : name_(name), rest_(bytes) {
    constexpr int kExpectGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kExpectGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  bool done() const { return done_; }
  std::size_t unread() const { return rest_.size(); }

  /// Valid until the next call.
  std::string_view next() {
    const uInt offered = std::min(rest_.size(), kMebibyte);
    stream_.next_in = reinterpret_cast<const Bytef*>(rest_.data());
    stream_.avail_in = offered;
    stream_.next_out = reinterpret_cast<Bytef*>(piece_.data());
    stream_.avail_out = piece_.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    rest_.remove_prefix(offered - stream_.avail_in);
    if (status == Z_STREAM_END) {
      finish_member();
    } else if (status == Z_BUF_ERROR) {
      throw Error(name_, 0, "the gzip data is cut short");
    } else if (status != Z_OK) {
      throw Error(name_, 0,
                  fmt::format("damaged gzip data: {}", stream_.msg ? stream_.msg : zError(status)));
    }
    return {piece_.data(), piece_.size() - stream_.avail_out};
  }

 private:
  void finish_member() {
    if (is_gzip(rest_)) {
      inflateReset(&stream_);
    } else if (rest_.find_first_not_of('\0') == std::string_view::npos) {
      done_ = true;
    } else {
      throw Error(name_, 0, "other data follows the gzip data");
    }
  }

  std::string_view name_;
  std::string_view rest_;
  z_stream stream_{};
  bool done_ = false;
  std::array<char, 64 << 10> piece_;
};

std::size_t inflated_size(std::string_view name, std::string_view bytes, std::size_t max_bytes) {
  std::size_t size = 0;
  for (Inflater inflater(name, bytes); !inflater.done();) {
    size += inflater.next().size();
    if (size > max_bytes) {
      throw Error(fmt::format("{} after gunzip", too_large(name, max_bytes).what()));
    }
    if (size > kAnyRatioBytes && size / kMaxGzipRatio > bytes.size() - inflater.unread()) {
      throw Error(name, 0,
                  fmt::format("too large after gunzip: beyond {} MiB, the limit is {} times the "
                              "compressed size",
                              kAnyRatioBytes / kMebibyte, kMaxGzipRatio));
    }
  }
  return size;
}

std::string from_utf16(std::string_view name, std::string& bytes, const char* encoding) {
  if (bytes.size() % 2 != 0) throw Error(name, 0, "the UTF-16 text ends in half a character");
  const iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(name, 0, "this system's iconv cannot read UTF-16; save the file as UTF-8");
  }
  const std::unique_ptr<void, int (*)(iconv_t)> closer(converter, iconv_close);
  std::string text;
  text.reserve(bytes.size() / 2 + kInputPadding);
  char* in = bytes.data();
  for (std::size_t unread = bytes.size(); unread > 0;) {
    std::array<char, 64 << 10> piece;
    char* out = piece.data();
    std::size_t room = piece.size();
    const bool is_invalid = iconv(converter, &in, &unread, &out, &room) != 0 && errno != E2BIG;
    text.append(piece.data(), out);
    if (is_invalid) {
      throw Error(name, 1 + std::ranges::count(text, '\n'),
                  "invalid UTF-16: a surrogate without its pair");
    }
  }
  return text;
}

}  // namespace

Error too_large(std::string_view name, std::size_t max_bytes) {
  return {name, 0,
          max_bytes % kMebibyte == 0
              ? fmt::format("too large: the limit is {} MiB", max_bytes / kMebibyte)
              : fmt::format("too large: the limit is {} bytes", max_bytes)};
}

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

std::string gunzip(std::string_view name, std::string_view bytes, std::size_t max_bytes) {
  std::string text;
  text.reserve(inflated_size(name, bytes, max_bytes) + kInputPadding);
  for (Inflater inflater(name, bytes); !inflater.done();) text += inflater.next();
  return text;
}

void convert_to_utf8(std::string_view name, std::string& bytes) {
  if (bytes.size() < 2) return;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    throw Error(name, 0, "UTF-32 is not supported; save the file as UTF-8");
  }
  // As in YAML 1.2, section 5.2: a file starts with a byte-order mark or an ASCII character.
  if (bytes.starts_with("\xFF\xFE") || (bytes[0] != '\0' && bytes[1] == '\0')) {
    bytes = from_utf16(name, bytes, "UTF-16LE");
  } else if (bytes.starts_with("\xFE\xFF") || (bytes[0] == '\0' && bytes[1] != '\0')) {
    bytes = from_utf16(name, bytes, "UTF-16BE");
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
}

void convert_line_ends(std::string& text) {
  std::size_t from = text.find('\r');
  if (from == std::string::npos) return;
  std::size_t to = from;
  while (from < text.size()) {
    from += text[from + 1] == '\n' ? 2 : 1;
    text[to++] = '\n';
    const std::size_t length = std::min(text.find('\r', from), text.size()) - from;
    std::memmove(text.data() + to, text.data() + from, length);
    from += length;
    to += length;
  }
  text.resize(to);
}

}  // namespace rq
