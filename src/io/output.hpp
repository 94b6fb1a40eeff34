// Text on its way to a file or a terminal.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

namespace rq {

/// A buffered stream to a file descriptor.
class Output {
 public:
  /// It leaves the descriptor open.
  Output(int descriptor, std::string name);
  /// One that keeps its text until that is taken.
  Output() = default;

  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  void write(std::string_view text);
  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    write(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  /// Throws if anything could not be written.
  void flush();
  std::string take() { return std::exchange(buffer_, {}); }

  bool is_terminal() const { return is_terminal_; }
  /// At a terminal, unless NO_COLOR is set.
  bool is_coloured() const;

 private:
  void write_through(std::string_view text);

  static constexpr int kInMemory = -1;

  int descriptor_ = kInMemory;
  std::string name_;

  bool is_terminal_ = false;
  int fault_ = 0;
  std::string buffer_;
};

/// A user's text with its control characters spelled out, so that it cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace rq
