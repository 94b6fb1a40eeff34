#include "kube/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "io/document.hpp"

namespace rq::kube {
namespace {

/// What a suffix multiplies by: 10^tens * 1024^kibis.
struct Scale {
  std::int64_t tens = 0;
  std::size_t kibis = 0;
};

std::optional<Scale> scale_of(std::string_view suffix) {
  constexpr std::size_t kAbsent = std::string_view::npos;
  if (suffix.empty()) return Scale{};
  if (suffix.size() == 1) {
    if (const std::size_t at = std::string_view("mun").find(suffix[0]); at != kAbsent) {
      return Scale{-3 * static_cast<std::int64_t>(at + 1)};
    }
    if (const std::size_t at = std::string_view("kMGTPE").find(suffix[0]); at != kAbsent) {
      return Scale{3 * static_cast<std::int64_t>(at + 1)};
    }
    return std::nullopt;
  }
  if (suffix.substr(1) == "i") {
    const std::size_t at = std::string_view("KMGTPE").find(suffix[0]);
    return at == kAbsent ? std::nullopt : std::optional(Scale{0, at + 1});
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  suffix.remove_prefix(suffix[1] == '+' && !suffix.substr(2).starts_with('-') ? 2 : 1);
  const std::optional<std::int64_t> exponent = parse_integer(suffix);
  if (!exponent) return std::nullopt;
  return Scale{std::clamp<std::int64_t>(*exponent, -(1LL << 40), 1LL << 40)};
}

std::string_view take_digits(std::string_view& text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view digits(text.begin(), end);
  text.remove_prefix(digits.size());
  return digits;
}

/// In decimal, so that a fraction of any length is rounded only once.
void multiply_by_1024(std::string& digits) {
  int carry = 0;
  for (std::size_t i = digits.size(); i-- > 0;) {
    carry += (digits[i] - '0') * 1024;
    digits[i] = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

}  // namespace

Quantity Quantity::parse(std::string_view text) {
  std::string_view rest = trimmed(text);
  const bool is_empty = rest.empty();
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  std::string digits(take_digits(rest));
  std::int64_t whole_digits = std::ssize(digits);
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    digits += take_digits(rest);
  }
  const std::optional<Scale> scale = scale_of(rest);
  if (is_empty || !scale) {
    throw Error(
        fmt::format("{} is not a quantity: expected a number, then perhaps one of m, k, M, "
                    "G, T, P, E, Ki, Mi, Gi, Ti, Pi, Ei or an exponent",
                    quote_briefly(text)));
  }
  if (digits.find_first_not_of('0') == std::string::npos) return {};
  if (negative) throw Error(fmt::format("the quantity {} is negative", quote_briefly(text)));

  whole_digits -= std::ssize(digits);
  for (std::size_t i = 0; i < scale->kibis; ++i) multiply_by_1024(digits);
  whole_digits += std::ssize(digits);

  // The digits down to the thousandths count, and any beyond them round up.
  const std::int64_t counted = std::max<std::int64_t>(whole_digits + scale->tens + 3, 0);
  Wide thousandths = 0;
  for (std::int64_t i = 0; i < counted && thousandths < kLargest; ++i) {
    thousandths = thousandths * 10 + (i < std::ssize(digits) ? digits[i] - '0' : 0);
  }
  if (digits.find_first_not_of('0', counted) != std::string::npos) ++thousandths;
  const Quantity quantity(thousandths);
  return scale->kibis > 0 ? std::min(quantity, of(kUnbounded)) : quantity;
}

}  // namespace rq::kube
