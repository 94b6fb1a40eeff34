#include "formats/traces/csv_values.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>
#include <utility>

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

/// The seconds east of Greenwich that end a timestamp.
std::optional<Time> parse_zone(Scanner scanner) {
  scanner.take(" ");
  if (scanner.rest().empty() || scanner.rest() == "Z" || scanner.rest() == "UTC") return 0;
  const Time sign = scanner.take("+") ? 1 : scanner.take("-") ? -1 : 0;
  const bool is_joined = scanner.rest().size() == 4;
  Time hours = scanner.take_number();
  Time minutes = scanner.take(":") ? scanner.take_number() : 0;
  if (is_joined && hours >= 0) minutes += std::exchange(hours, hours / 100) % 100;
  if (sign == 0 || hours < 0 || hours > 14 || minutes < 0 || !scanner.rest().empty()) return {};
  return sign * (hours * 3600 + minutes * 60);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_visible_ascii = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()))) {
    return text;
  }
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

  double value = 0;
  const char* const end = plain.data() + plain.size();
  const auto [stop, fault] = std::from_chars(plain.data(), end, value);
  if (fault != std::errc() || stop != end || !(std::abs(value) < 1e15)) return std::nullopt;
  return value;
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

std::optional<Time> parse_timestamp(std::string_view text) {
  Scanner scanner(text);
  const auto after = [&](std::string_view one, std::string_view other) {
    return scanner.take(one) || scanner.take(other) ? scanner.take_number() : -1;
  };
  const Time year = scanner.take_number();
  const Time month = after("-", "/");
  const Time day = after("-", "/");
  const Time hour = scanner.rest().empty() ? 0 : after("T", " ");
  const Time minute = scanner.rest().empty() ? 0 : after(":", ":");
  const Time second = scanner.take(":") ? scanner.take_number() : 0;
  if (scanner.take(".")) scanner.take_digits();
  const std::optional<Time> zone = parse_zone(scanner);
  if (!zone || year < 1900 || year > 9999 || month > 12 || day > 31 || hour > 23 || minute > 59 ||
      second > 60 || std::min({month, day, hour, minute, second}) < 0) {
    return std::nullopt;
  }
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return std::nullopt;
  const Time days = std::chrono::sys_days(date).time_since_epoch().count();
  return days * 86400 + hour * 3600 + minute * 60 + second - *zone;
}

}  // namespace rq
