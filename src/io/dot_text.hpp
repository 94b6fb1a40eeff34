// The pieces that all our Graphviz pictures share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rq {

/// The start of a directed graph, with the styles that all our pictures share. "}" ends it.
std::string dot_opening(std::string_view name);

/// A DOT string, with its quotes, that Graphviz draws as exactly this text.
std::string dot_quoted(std::string_view text);

/// The colours of one subsystem: a dark one for lines and a pale one to fill with.
struct DotColors {
  std::string_view line;
  std::string_view fill;
};

/// The colours repeat after eight.
DotColors dot_colors(std::size_t subsystem);

}  // namespace rq
