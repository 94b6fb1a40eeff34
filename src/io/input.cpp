// Reads files and pipes within a limit, and cuts the excerpts that errors show.
#include "io/input.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <new>

#include "io/file_guard.hpp"
#include "io/given_files.hpp"
#include "io/input_encoding.hpp"
#include "io/open_file.hpp"

namespace rq {
namespace {

/// Small enough that the zeros which `resize` writes are still in cache when `read` replaces them.
constexpr std::size_t kReadChunk = std::size_t{256} << 10;
/// How much of a line an error shows on each side of the spot.
constexpr std::size_t kExcerptRadius = 60;

[[noreturn]] void fail_with_errno(const std::string& name, const char* action) {
  throw UnreadableFile(name, 0, errno_cause(action));
}

Error out_of_memory(const std::string& name) {
  return {name, 0, "too large for the available memory"};
}

/// Appends at most `wanted` bytes, and returns how many there were.
std::size_t read_some(int fd, const std::string& name, std::size_t wanted, std::string& bytes) {
  const std::size_t before = bytes.size();
  bytes.resize(before + wanted);
  ssize_t got = 0;
  do {
    got = ::read(fd, bytes.data() + before, wanted);
  } while (got < 0 && errno == EINTR);
  if (got < 0) fail_with_errno(name, "read");
  bytes.resize(before + got);
  return got;
}

std::string read_bytes(int fd, const std::string& name, std::size_t expected,
                       std::size_t max_bytes) {
  if (expected > max_bytes) throw too_large(name, max_bytes);

  std::string bytes;
  try {
    bytes.reserve(expected + kInputPadding);
    for (;;) {
      // Asking for one byte too many finds the end of a plain file without another call.
      const std::size_t wanted =
          bytes.size() < expected ? std::min(expected + 1 - bytes.size(), kReadChunk) : kReadChunk;
      const std::size_t got = read_some(fd, name, wanted, bytes);
      if (bytes.size() > max_bytes) throw too_large(name, max_bytes);
      if (got == 0 || (got < wanted && bytes.size() == expected)) return bytes;
    }
  } catch (const std::bad_alloc&) {
    throw out_of_memory(name);
  }
}

Input read_open(int fd, const std::string& name, std::size_t max_bytes, Guarded guarded) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) fail_with_errno(name, "read");
  if (S_ISDIR(status.st_mode)) throw UnreadableFile(name, 0, "is a directory, not a file");
  const std::optional<FileVersion> version = FileVersion::of(status);
  if (version && guarded == Guarded::kYes) note_input(name, *version);
  Input input =
      decode_input(name, read_bytes(fd, name, version ? version->size : 0, max_bytes), max_bytes);
  input.version = version;
  return input;
}

bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

/// Control characters would garble a terminal, and a tab would shift the pointer.
char printable(char c) {
  if (c == '\t') return ' ';
  return static_cast<unsigned char>(c) < ' ' || c == '\x7F' ? '?' : c;
}

}  // namespace

int Input::line_at(std::size_t offset) const {
  const std::string_view before = std::string_view(text).substr(0, offset);
  return 1 + static_cast<int>(std::count(before.begin(), before.end(), '\n'));
}

Error Input::error_at(std::size_t offset, std::string_view cause) const {
  offset = std::min(offset, text.size());
  const std::size_t line_begin = std::string_view(text).substr(0, offset).rfind('\n') + 1;
  const std::size_t line_end = std::min(text.find('\n', offset), text.size());
  if (line_begin == line_end) return {name, line_at(offset), cause};

  std::size_t begin = offset - std::min(offset - line_begin, kExcerptRadius);
  std::size_t end = std::min(line_end, begin + 2 * kExcerptRadius);
  while (begin < offset && continues_character(text[begin])) ++begin;
  while (end > offset && end < line_end && continues_character(text[end])) --end;

  std::string excerpt = begin > line_begin ? "..." : "";
  std::size_t column = excerpt.size();
  for (std::size_t i = begin; i < end; ++i) {
    excerpt += printable(text[i]);
    if (i < offset && !continues_character(text[i])) ++column;
  }
  if (end < line_end) excerpt += "...";
  return {name, line_at(offset),
          fmt::format("{}\n  {}\n  {}^", cause, excerpt, std::string(column, ' '))};
}

Input read_input(const std::string& path, std::size_t max_bytes, Guarded guarded) {
  if (const Input* const given = GivenFiles::find(path)) {
    return decode_copy(given->name, given->text, max_bytes);
  }
  if (path == "-") return read_open(STDIN_FILENO, "standard input", max_bytes, guarded);
  Input input = read_open(OpenFile(path).fd(), path, max_bytes, guarded);
  ReadFiles::note(path, input);
  return input;
}

Input decode_input(std::string name, std::string bytes, std::size_t max_bytes) {
  if (bytes.size() > max_bytes) throw too_large(name, max_bytes);
  try {
    if (is_gzip(bytes)) bytes = gunzip(name, bytes, max_bytes);
    convert_to_utf8(name, bytes);
    convert_line_ends(bytes);
    bytes.reserve(bytes.size() + kInputPadding);
  } catch (const std::bad_alloc&) {
    throw out_of_memory(name);
  }
  return {std::move(name), std::move(bytes)};
}

Input decode_copy(std::string name, std::string_view bytes, std::size_t max_bytes) {
  bytes = bytes.substr(0, max_bytes + 1);
  std::string copy;
  copy.reserve(bytes.size() + kInputPadding);
  copy = bytes;
  return decode_input(std::move(name), std::move(copy), max_bytes);
}

}  // namespace rq
