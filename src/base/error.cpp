// Puts a place before a message, and makes a user's text fit to quote.
#include "base/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rq {

std::string Error::located(std::string_view file, int line, std::string_view cause) {
  if (line <= 0) return fmt::format("{}: {}", file, cause);
  return fmt::format("{}:{}: {}", file, line, cause);
}

std::string_view cut_to_bytes(std::string_view text, std::size_t most) {
  while (most > 0 && most < text.size() && (text[most] & 0xC0) == 0x80) --most;
  return text.substr(0, most);
}

std::string quote_briefly(std::string_view text) {
  std::string shown(cut_to_bytes(text, 60));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, shown.size() < text.size() ? "..." : "");
}

}  // namespace rq
