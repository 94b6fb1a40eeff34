// Scans numbers and durations by hand, and leaves dates to Howard Hinnant's date.
// A file means the same in every locale.
#define ONLY_C_LOCALE 1
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "io/csv.hpp"

namespace rq {
namespace {

constexpr std::string_view kSpaces[] = {" ", "\t", "\u00a0", "\u202f"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Takes pieces off the front of a text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }
  bool take_space() {
    return std::ranges::any_of(kSpaces, [&](std::string_view space) { return take(space); });
  }
  std::string_view take_digits() {
    const std::string_view digits(rest_.begin(), std::ranges::find_if_not(rest_, is_digit));
    rest_.remove_prefix(digits.size());
    return digits;
  }
  /// -1 if there is none, or if it is absurdly long.
  std::int64_t take_number() {
    const std::string_view digits = take_digits();
    return digits.size() > 9 ? -1 : parse_integer(digits).value_or(-1);
  }

 private:
  std::string_view rest_;
};

/// Fills in what a timestamp leaves out and drops its decimals: "2024/03/01 14:30" becomes
/// "2024-03-01T14:30:0 +0".
std::string in_full(std::string_view text) {
  const auto clock = std::ranges::find_if(text, [](char c) { return c == 'T' || c == ' '; });
  const auto end = std::find_if_not(clock + (clock != text.end()), text.end(),
                                    [](char c) { return is_digit(c) || c == ':'; });
  std::string full(text.begin(), end);
  Scanner zone({end, text.end()});
  if (full.find(':') != std::string::npos && zone.take(".")) zone.take_digits();
  zone.take(" ");
  std::ranges::replace(full, '/', '-');
  std::ranges::replace(full, ' ', 'T');
  const std::size_t parts = std::ranges::count(full, 'T') + std::ranges::count(full, ':');
  full += std::string_view("T0:0:0 ").substr(2 * std::min<std::size_t>(parts, 3));
  const bool is_utc = zone.rest().empty() || zone.rest() == "Z" || zone.rest() == "UTC";
  return full.append(is_utc ? "+0" : zone.rest());
}

/// Exactly "2021-10-05T11:26:12", of which a trace has millions.
std::optional<Time> parse_plain_timestamp(std::string_view text) {
  constexpr std::string_view kPattern = "0000-00-00T00:00:00";
  const auto fits = [](char c, char pattern) {
    return pattern == '0' ? is_digit(c) : c == pattern;
  };
  if (!std::ranges::equal(text, kPattern, fits)) return std::nullopt;
  const auto at = [&](std::size_t i) { return 10 * (text[i] - '0') + (text[i + 1] - '0'); };
  const date::year_month_day day = date::year(100 * at(0) + at(2)) / at(5) / at(8);
  if (!day.ok() || at(0) < 19 || at(11) > 23 || at(14) > 59 || at(17) > 59) return std::nullopt;
  const Time days = date::sys_days(day).time_since_epoch().count();
  return ((days * 24 + at(11)) * 60 + at(14)) * 60 + at(17);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::optional<double> parse_decimal(std::string_view text, char decimal_mark) {
  Scanner scanner(text);
  std::string plain = scanner.take("-") || scanner.take("\u2212") ? "-" : "";
  if (plain.empty()) scanner.take("+");
  const std::string_view first = scanner.take_digits();
  plain += first;
  const bool may_group = !first.empty() && first.size() <= 3 && first[0] != '0';
  while (may_group && (scanner.take(decimal_mark == '.' ? "," : ".") || scanner.take_space() ||
                       scanner.take("'") || scanner.take("\u2019"))) {
    const std::string_view group = scanner.take_digits();
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (scanner.take({&decimal_mark, 1})) plain.append(".").append(scanner.take_digits());
  if (scanner.take("e") || scanner.take("E")) plain += 'e';
  if (scanner.rest().starts_with('.')) return std::nullopt;
  plain += scanner.rest();

  const std::optional<double> value = parse_as<double>(plain);
  return value && std::abs(*value) < 1e15 ? value : std::nullopt;
}

char evident_decimal_mark(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return 0;
  const bool with_point = parse_decimal(text, '.').has_value();
  if (with_point == parse_decimal(text, ',').has_value()) return 0;
  return with_point ? '.' : ',';
}

std::optional<double> parse_clock_duration(std::string_view text) {
  Scanner scanner(text);
  Time days = 0;
  Time seconds = scanner.take_number();
  const bool has_days = scanner.take("-");
  if (has_days) days = std::exchange(seconds, scanner.take_number());
  if (days < 0 || seconds < 0) return std::nullopt;
  int colons = 0;
  for (; colons < 2 && scanner.take(":"); ++colons) {
    const Time part = scanner.take_number();
    if (part < 0 || part >= 60) return std::nullopt;
    seconds = seconds * 60 + part;
  }
  if (colons < (has_days ? 2 : 1)) return std::nullopt;
  const auto whole = static_cast<double>(days * 86400 + seconds);
  if (scanner.rest().empty()) return whole;
  const std::optional<double> fraction =
      scanner.rest().starts_with('.') ? parse_decimal(scanner.rest(), '.') : std::nullopt;
  return fraction ? std::optional(whole + *fraction) : std::nullopt;
}

bool starts_with_date(std::string_view text) {
  Scanner scanner(text);
  return scanner.take_digits().size() == 4 && (scanner.take("-") || scanner.take("/")) &&
         !scanner.take_digits().empty();
}

std::optional<Time> parse_timestamp(std::string_view text) {
  using namespace std::chrono_literals;
  if (const std::optional<Time> plain = parse_plain_timestamp(text)) return plain;
  if (!starts_with_date(text)) return std::nullopt;
  const std::string full = in_full(text);
  const std::string_view zone = std::string_view(full).substr(full.find(' ') + 1);
  if (zone[0] != '+' && zone[0] != '-') return std::nullopt;
  // Where the seconds or the zone lack a digit, the library uses a number that it never set.
  if (full.find("::") != std::string::npos || full.find(": ") != std::string::npos ||
      zone.size() < 2 || !is_digit(zone[1]) ||
      zone.find_first_not_of("0123456789:", 1) != std::string_view::npos) {
    return std::nullopt;
  }
  // A stream takes as long to make as a date does to read.
  thread_local std::istringstream in;
  in.clear();
  in.str(full);
  date::fields<std::chrono::seconds> at;
  std::chrono::minutes east{};
  const bool is_joined = zone.size() == 5 && zone[2] != ':';
  in >> date::parse(is_joined ? "%FT%H:%M:%S %z" : "%FT%H:%M:%S %Ez", at, east);
  // Unlike the library's own test of the ranges, this admits a leap second.
  if (!in || in.rdbuf()->in_avail() > 0 || !at.ymd.ok() || at.ymd.year() < date::year(1900) ||
      at.tod.hours() > 23h || at.tod.minutes() > 59min || at.tod.seconds() > 60s ||
      abs(east) >= 15h) {
    return std::nullopt;
  }
  return (date::sys_days(at.ymd).time_since_epoch() + at.tod.to_duration() - east).count();
}

}  // namespace rq
