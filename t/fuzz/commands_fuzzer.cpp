// Splits the bytes as a line of commands. Quoting the words and splitting again must give them
// back.

#include <cstdint>
#include <cstdlib>

#include "commands/arguments.hpp"

namespace {

using Commands = std::vector<std::vector<std::string>>;

std::string line_of(const Commands& commands) {
  std::string line;
  for (const std::vector<std::string>& words : commands) {
    if (words.empty()) std::abort();
    for (const std::string& word : words) {
      line += '"';
      for (const char c : word) line += c == '"' ? "\"'\"'\"" : std::string(1, c);
      line += "\" ";
    }
    line += ';';
  }
  return line;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Commands commands;
  try {
    commands = rq::split_commands({reinterpret_cast<const char*>(data), size});
  } catch (const rq::Error&) {
    return 0;
  }
  if (rq::split_commands(line_of(commands)) != commands) std::abort();

  for (const std::vector<std::string>& words : commands) {
    rq::Arguments arguments(words);
    try {
      arguments.take_flag("--json");
      if (const auto value = arguments.take_option("--to")) rq::parse_number(*value, "it");
      arguments.expect(1, 3);
    } catch (const rq::Error&) {
      // Refusing bad input is right.
    }
  }
  return 0;
}
