// A table of words and numbers, and its layout at a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rq {

/// The first row is the heading, and the first `labels` columns are words rather than numbers.
struct TextTable {
  std::vector<std::vector<std::string>> rows;
  std::size_t labels = 1;
};

/// Puts the rows with the same first cell together, where the first of them is.
void group_rows(TextTable& table);

/// In characters of UTF-8.
std::size_t width_of(std::string_view text);

/// So that a name from a file can neither steer the terminal nor pass for a line of ours.
std::string on_one_line(std::string text);

/// A line for each row, with words at the left of their columns and numbers at the right.
std::string in_columns(TextTable table);

}  // namespace rq
