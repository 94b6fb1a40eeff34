// The styles, escapes and palette of our DOT files.
#include "io/dot_text.hpp"

namespace rq {

std::string dot_opening(std::string_view name) {
  return "digraph " + std::string(name) +
         " {\n"
         "  node [shape=box, style=\"rounded,filled\", fontname=\"Helvetica\"];\n"
         "  edge [fontname=\"Helvetica\", fontsize=10];\n";
}

std::string dot_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (c == '\n') {
      quoted += "\\n";
    } else if (c == '&') {
      // Graphviz expands HTML entities even in plain strings.
      quoted += "&amp;";
    } else {
      quoted += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return quoted + '"';
}

DotColors dot_colors(std::size_t subsystem) {
  constexpr DotColors kPalette[] = {{"#1f5fa8", "#dceafa"}, {"#b85400", "#fde6cf"},
                                    {"#1d7a4a", "#d8f2e3"}, {"#7b3fa0", "#ecdff5"},
                                    {"#b3263a", "#fadde1"}, {"#0b7680", "#d4f1f4"},
                                    {"#7a6500", "#f7f0c6"}, {"#555555", "#e8e8e8"}};
  return kPalette[subsystem % std::size(kPalette)];
}

}  // namespace rq
