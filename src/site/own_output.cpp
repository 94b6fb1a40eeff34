#include "site/own_output.hpp"

#include "state/format.hpp"

namespace rq {

std::optional<Input> found_part(const Input& input) {
  constexpr std::string_view kRule = "INFO: =============================\n";
  const std::string_view text = input.text;
  if (!text.ends_with(kRule)) return std::nullopt;
  const std::size_t end = text.find(std::string(kRule) + "INFO: EXPRESSION=");
  if (end == std::string_view::npos) return std::nullopt;
  return decode_copy(input.name, text.substr(0, end), text.size());
}

void refuse_own_output(const Input& input) {
  if (saved::is_state(input)) throw Error(input.name, 0, "`save` wrote this; use --resume for it");
  constexpr std::size_t kReach = 4096;
  std::string_view start = std::string_view(input.text).substr(0, kReach);
  start.remove_prefix(std::min(start.find_first_not_of(' '), start.size()));
  const bool is_drawing = start.starts_with("digraph") ||
                          start.find(R"(<key id="id" for="node")") != std::string_view::npos;
  const std::string_view first_line = start.substr(0, start.find('\n'));
  const bool is_summary = (first_line.starts_with("---") && first_line.ends_with(']')) ||
                          start.starts_with(R"([{"rank")");
  if (!is_drawing && !is_summary) return;
  throw Error(input.name, 0,
              std::string(is_drawing ? "this is a drawing, as -o writes it"
                                     : "this only sums resources up, as -F simple and rlite do") +
                  ". What `find` prints under -F jgf loads as a machine, and what `save` writes "
                  "loads with --resume");
}

}  // namespace rq
