// Amounts and times: saturating arithmetic, and conversion from and to text.
#pragma once

#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace rq {

/// Units of a resource. Signed, because a pool can be overdrawn.
using Amount = std::int64_t;
/// Seconds on the engine's clock, which starts at 0.
using Time = std::int64_t;

inline constexpr Amount kUnbounded = std::numeric_limits<Amount>::max();
/// A hundred years: where every job is cut off.
inline constexpr Time kHorizon = 3'153'600'000;

/// For amounts that are not negative. Both stop at kUnbounded.
constexpr Amount saturating_add(Amount a, Amount b) {
  Amount sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? kUnbounded : sum;
}

constexpr Amount saturating_multiply(Amount a, Amount b) {
  Amount product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kUnbounded : product;
}

constexpr Amount divide_rounding_up(Amount dividend, Amount divisor) {
  return divisor == 1 ? dividend : dividend / divisor + (dividend % divisor > 0 ? 1 : 0);
}

/// Up to a multiple of `step`, saturating.
constexpr Amount round_up_to(Amount amount, Amount step) {
  return saturating_multiply(divide_rounding_up(amount, step), step);
}

/// The decimal number that is the whole of `text`, if it is one and fits the type.
template <typename Number>
std::optional<Number> parse_as(std::string_view text) {
  Number value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, fault] = std::from_chars(text.data(), end, value);
  if (fault != std::errc() || stop != end) return std::nullopt;
  return value;
}

inline auto parse_integer(std::string_view text) { return parse_as<std::int64_t>(text); }

inline void append_number(std::string& out, std::int64_t number) {
  char digits[20];
  out.append(digits, std::to_chars(digits, std::end(digits), number).ptr - digits);
}

/// Reads seconds, or a number with one of RFC 23's suffixes ("90s", "1.5h", "2d"), and rounds up.
/// Throws an Error with the cause alone if it is negative or reaches beyond the horizon.
Time parse_duration(std::string_view text);

}  // namespace rq
