// A user's file as text, and errors that point into it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "io/file_version.hpp"

namespace rq {

/// The spare capacity that read_input and decode_input leave, so that simdjson can parse in place.
inline constexpr std::size_t kInputPadding = 64;

/// The text of a user's file as UTF-8 with LF line ends, and the name that errors give it.
struct Input {
  std::string name;
  std::string text;
  /// From just before the text was read, if that was from a plain file.
  std::optional<FileVersion> version = {};

  /// The line, from 1, of a byte of the text.
  int line_at(std::size_t offset) const;
  /// An error that gives file and line, shows the line and points at the spot.
  Error error_at(std::size_t offset, std::string_view cause) const;
};

/// A file could not be opened or read at all.
class UnreadableFile : public Error {
 public:
  using Error::Error;
};

/// Whether the process may no longer overwrite the file.
enum class Guarded { kYes, kNo };

/// Reads a file or a pipe; "-" is standard input. Undoes gzip, UTF-16, a byte-order mark and CRLF.
/// Throws if it cannot be read or holds more than `max_bytes`, before or after gunzip.
Input read_input(const std::string& path, std::size_t max_bytes, Guarded guarded = Guarded::kYes);

/// The same for bytes that are already in memory.
Input decode_input(std::string name, std::string bytes, std::size_t max_bytes);
/// The same, from a copy of no more than is needed to refuse it.
Input decode_copy(std::string name, std::string_view bytes, std::size_t max_bytes);

}  // namespace rq
