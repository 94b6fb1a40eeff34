// Puts a place before a message, and makes a user's text fit to quote.
#include "base/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rq {

std::string Error::located(std::string_view file, int line, std::string_view cause) {
  if (line <= 0) return fmt::format("{}: {}", file, cause);
  return fmt::format("{}:{}: {}", file, line, cause);
}

std::string quote_briefly(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, length < text.size() ? "..." : "");
}

}  // namespace rq
