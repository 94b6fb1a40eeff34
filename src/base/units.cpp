// Splits a unit into prefix and base, and converts in 128 bits.
#include "base/units.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/error.hpp"

namespace rq {
namespace {

using Wide = unsigned __int128;

/// A unit is `times / per` of its base.
struct ScaledUnit {
  std::string_view base;
  Amount times = 1;
  Amount per = 1;
};

std::string_view canonical(std::string_view base) {
  if (base == "byte" || base == "bytes") return "B";
  if (base == "watt" || base == "watts") return "W";
  return base;
}

ScaledUnit split_prefix(std::string_view unit) {
  if (unit.empty()) return {unit};
  if (unit[0] == 'm' && unit.size() > 1 && unit[1] >= 'A' && unit[1] <= 'Z' && unit[1] != 'B') {
    // Milli only before a symbol such as W: not in "mB", and not in a word such as "minutes".
    return {unit.substr(1), 1, 1000};
  }
  const std::size_t step = std::string_view("KMGTPE").find(unit[0] == 'k' ? 'K' : unit[0]);
  if (step == std::string_view::npos) return {canonical(unit)};

  const bool binary = unit.size() > 1 && unit[1] == 'i';
  const std::string_view base = unit.substr(binary ? 2 : 1);
  // Kubernetes writes bytes as a bare prefix.
  ScaledUnit scaled{base.empty() ? "B" : canonical(base)};
  for (std::size_t i = 0; i <= step; ++i) scaled.times *= binary ? 1024 : 1000;
  return scaled;
}

}  // namespace

std::optional<Amount> convert_units(Amount amount, std::string_view from, std::string_view to) {
  if (from == to) return amount;
  ScaledUnit source = split_prefix(from);
  ScaledUnit target = split_prefix(to);
  // A base unit may itself start like a prefix, as in "kPa" and "Pa".
  if (source.base == to) target = {to};
  if (target.base == from) source = {from};
  if (source.base != target.base) return std::nullopt;
  if (amount == kUnbounded) return kUnbounded;

  const Wide magnitude = amount < 0 ? -static_cast<Wide>(amount) : static_cast<Wide>(amount);
  const Wide divisor = static_cast<Wide>(target.times) * source.per;
  Wide product = 0;
  const bool overflows = __builtin_mul_overflow(magnitude * source.times, target.per, &product);
  const Wide quotient = product / divisor + (amount > 0 && product % divisor != 0 ? 1 : 0);
  const Amount result = overflows || quotient > kUnbounded ? kUnbounded : quotient;
  return amount < 0 ? -result : result;
}

std::string size_text(Amount amount, std::string_view unit) {
  const ScaledUnit scaled = split_prefix(unit);
  if (scaled.per > 1) return fmt::format("{} {}", static_cast<double>(amount) / 1e3, scaled.base);
  if (scaled.base != "B" || amount < (scaled.times == 1 ? 1024 : 10'000)) {
    return fmt::format("{}{}{}", amount, unit.empty() ? "" : " ", unit);
  }
  const bool is_binary = scaled.times % 1000 != 0;
  double size = static_cast<double>(amount) * static_cast<double>(scaled.times);
  std::size_t steps = 0;
  for (const double base = is_binary ? 1024 : 1000; size >= base && steps < 6; ++steps) {
    size /= base;
  }
  return fmt::format("{} {}{}B", std::round(size * 10) / 10, "KMGTPE"[steps - 1],
                     is_binary ? "i" : "");
}

std::string_view base_unit(std::string_view unit) { return split_prefix(unit).base; }

std::int64_t parse_limit(std::string_view text, std::int64_t most) {
  const std::optional<std::int64_t> number = parse_integer(text);
  if (!number || *number < 1 || *number > most) {
    throw Error(fmt::format("'{}' is not a whole number from 1 to {}", text, most));
  }
  return *number;
}

}  // namespace rq
