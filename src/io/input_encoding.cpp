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

using namespace std::literals;

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
/// Merely counting to a limit of gigabytes takes seconds, so a bomb is also known by its ratio.
/// Machine descriptions stay below 100.
constexpr std::size_t kMaxGzipRatio = 256;
constexpr std::size_t kAnyRatioBytes = 128 * kMebibyte;

/// Inflates the members of a gzip file, and calls `take(piece, bytes read so far)` on the text.
template <typename Take>
void inflate_pieces(std::string_view name, std::string_view bytes, Take take) {
  constexpr int kExpectGzipHeader = 16;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kExpectGzipHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  std::array<char, 64 << 10> piece;
  std::string_view rest = bytes;
  for (bool is_done = false; !is_done;) {
    const uInt offered = std::min(rest.size(), kMebibyte);
    stream.next_in = reinterpret_cast<const Bytef*>(rest.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    rest.remove_prefix(offered - stream.avail_in);
    if (status == Z_BUF_ERROR) throw Error(name, 0, "the gzip data is cut short");
    if (status != Z_OK && status != Z_STREAM_END) {
      throw Error(name, 0, "damaged gzip data: "s + (stream.msg ? stream.msg : zError(status)));
    }
    is_done = status == Z_STREAM_END && !is_gzip(rest);
    if (is_done && rest.find_first_not_of('\0') != std::string_view::npos) {
      throw Error(name, 0, "other data follows the gzip data");
    }
    take({piece.data(), piece.size() - stream.avail_out}, bytes.size() - rest.size());
    if (status == Z_STREAM_END) inflateReset(&stream);
  }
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
  const bool in_mib = max_bytes % kMebibyte == 0;
  const std::size_t limit = in_mib ? max_bytes / kMebibyte : max_bytes;
  return {name, 0, fmt::format("too large: the limit is {} {}", limit, in_mib ? "MiB" : "bytes")};
}

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

std::string gunzip(std::string_view name, std::string_view bytes, std::size_t max_bytes) {
  // A long text is only measured at first, so that a bomb takes no memory.
  constexpr std::size_t kKeptBytes = 32 * kMebibyte;
  std::string text;
  text.reserve(std::min(8 * bytes.size(), kKeptBytes));
  std::size_t size = 0;
  inflate_pieces(name, bytes, [&](std::string_view piece, std::size_t bytes_read) {
    size += piece.size();
    if (size <= kKeptBytes) text += piece;
    if (size > max_bytes) {
      throw Error(fmt::format("{} after gunzip", too_large(name, max_bytes).what()));
    }
    if (size <= kAnyRatioBytes || size / kMaxGzipRatio <= bytes_read) return;
    throw Error(name, 0,
                fmt::format("too large after gunzip: beyond {} MiB, the limit is {} times the "
                            "compressed size",
                            kAnyRatioBytes / kMebibyte, kMaxGzipRatio));
  });
  if (size <= kKeptBytes) return text;
  text.clear();
  text.reserve(size + kInputPadding);
  inflate_pieces(name, bytes, [&](std::string_view piece, std::size_t) { text += piece; });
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
