#pragma once

#include <string>

#include "report/summary_tables.hpp"

namespace rq {

/// In characters of UTF-8.
std::size_t width_of(std::string_view text);

/// So that a name from a file can neither steer the terminal nor pass for a line of ours.
std::string on_one_line(std::string text);

/// A line for each row, with words at the left of their columns and numbers at the right.
std::string in_columns(TextTable table);

}  // namespace rq
