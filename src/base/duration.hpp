#pragma once

#include <string_view>

#include "base/numbers.hpp"

namespace rq {

/// Reads seconds, or a number with one of RFC 23's suffixes ("90s", "1.5h", "2d"), and rounds up.
/// Throws an Error with the cause alone if it is negative or reaches beyond the horizon.
Time parse_duration(std::string_view text);

}  // namespace rq
