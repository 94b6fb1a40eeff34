#pragma once

#include <optional>
#include <string>

#include "commands/session.hpp"

namespace rq {

/// Line editing at a terminal, with completion and a saved history. readline keeps its state in
/// globals, so there can be only one.
class Prompt {
 public:
  /// Unless `is_shown`, lines are read with nothing before them.
  Prompt(Session& session, bool is_shown);
  ~Prompt();
  Prompt(const Prompt&) = delete;
  Prompt& operator=(const Prompt&) = delete;

  /// Empty at Ctrl-D. Ctrl-C abandons the line, and gives "".
  std::optional<std::string> read_line();

 private:
  static char** complete_word(const char* word, int start, int end);
  static void take_line(char* line);

  Session& session_;
  bool is_shown_;
  std::string history_file_;
  bool has_line_ = false;
  std::optional<std::string> line_;
};

}  // namespace rq
