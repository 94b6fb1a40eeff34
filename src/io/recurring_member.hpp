// A list or map that many JSON files have at the same place and mostly with the same text. Where
// the text is one that was remembered, the parser steps over it, and the document has it empty.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rq {

class RecurringMember {
 public:
  /// The keys that lead to it, and how many of its texts to remember.
  RecurringMember(std::vector<std::string_view> path, std::size_t capacity)
      : path_(std::move(path)), capacity_(capacity) {}

  /// The number of the remembered text that the last file had, if it had one.
  std::optional<std::size_t> known() const { return known_; }
  /// Remembers the last file's text, if it is new, in place of the oldest. Returns its number,
  /// which is below the capacity. The file's text must still be there.
  std::optional<std::size_t> remember();

  /// For the parser.
  const std::vector<std::string_view>& path() const { return path_; }
  void begin_file() {
    known_.reset();
    new_text_ = {};
  }
  /// `rest` is the file from the member's opening bracket on.
  bool recognizes(std::string_view rest, int line);
  void note_new(std::string_view text, int line) {
    new_text_ = text;
    new_line_ = line;
  }

 private:
  struct Text {
    std::string text;
    /// What was made of it may name its lines.
    int line = 0;
  };

  std::vector<std::string_view> path_;
  std::size_t capacity_;
  std::vector<Text> texts_;
  std::size_t remembered_ = 0;
  std::optional<std::size_t> known_;
  std::string_view new_text_;
  int new_line_ = 0;
};

}  // namespace rq
