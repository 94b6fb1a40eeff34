// Reads durations such as 90s and 1.5h.
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace rq {

Time parse_duration(std::string_view text) {
  constexpr std::pair<std::string_view, double> kMilliseconds[] = {
      {"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, fault] = std::from_chars(text.data(), end, number);
  for (const auto& [suffix, milliseconds] : kMilliseconds) {
    if (fault != std::errc() || !(number >= 0) || std::string_view(stop, end) != suffix) continue;
    // Whole milliseconds first, or 1.1h would be a hair over 3960 s and round up.
    const double seconds = std::ceil(std::round(number * milliseconds) / 1e3);
    if (seconds > kHorizon) throw Error(quote_briefly(text) + " is more than a hundred years");
    return static_cast<Time>(seconds);
  }
  throw Error(quote_briefly(text) + " is not a duration such as 90, 30s, 5m, 1.5h or 2d");
}

}  // namespace rq
