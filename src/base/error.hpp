// Errors and warnings about a user's input, with file and line.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace rq {

/// A fault in what the user gave us. Its message is complete and fit to show.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  /// "FILE:LINE: CAUSE", or "FILE: CAUSE" if `line` is 0.
  Error(std::string_view file, int line, std::string_view cause)
      : std::runtime_error(located(file, line, cause)) {}

  static std::string located(std::string_view file, int line, std::string_view cause);
};

/// What the user should know of an input that was accepted. Only the shell prints them.
using Warnings = std::vector<std::string>;

/// As much of its start as fits in so many bytes, cut between UTF-8 characters.
std::string_view cut_to_bytes(std::string_view text, std::size_t most);

/// A user's text for a message: in quotes, on one line, and cut short if it is long.
std::string quote_briefly(std::string_view text);

}  // namespace rq
