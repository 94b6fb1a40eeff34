#include "slurm/values.hpp"

#include <fmt/chrono.h>

#include <cmath>

#include "base/hostlist.hpp"
#include "base/spelling.hpp"
#include "base/split.hpp"
#include "io/csv.hpp"

namespace rq::slurm {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kMaxNameBytes = 255;

[[noreturn]] void reject(std::string_view text, std::string_view expected) {
  throw Error(fmt::format("{} is not {}", quote_briefly(text), expected));
}

/// Takes K, M, G, T or P off the end, and returns its power of 1024.
std::optional<int> take_scale(std::string_view& text) {
  if (text.empty()) return std::nullopt;
  const std::size_t at = std::string_view("kmgtp").find(lower_case(text.substr(text.size() - 1)));
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_suffix(1);
  return static_cast<int>(at) + 1;
}

/// A count such as "4", "1.5K" or "1T".
std::optional<Amount> scaled_count(std::string_view text) {
  const int scale = take_scale(text).value_or(0);
  const double count = std::ldexp(parse_as<double>(text).value_or(-1), 10 * scale);
  if (!(count >= 0 && count <= kMaxSize) || count != std::floor(count)) return std::nullopt;
  return static_cast<Amount>(count);
}

/// At the commas that lie outside brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (depth == 0 && (text[at] == ',' || text[at] == ' '))) {
      if (at > start) items.push_back(text.substr(start, at - start));
      start = at + 1;
    } else if (text[at] == '[' || text[at] == '(') {
      ++depth;
    } else if (text[at] == ']' || text[at] == ')') {
      --depth;
    }
  }
  return items;
}

/// Each pair of brackets multiplies the names so far.
std::vector<std::string> expand_product(std::string_view rest, Amount room) {
  std::vector<std::string> names = {""};
  while (!rest.empty()) {
    const std::size_t size = std::min(rest.find(']'), rest.size() - 1) + 1;
    const Hostlist part = Hostlist::parse(rest.substr(0, size));
    rest.remove_prefix(size);
    if (saturating_multiply(part.size(), std::ssize(names)) > room) {
      throw Error(fmt::format("a list may name at most {} nodes", kMaxNodes));
    }
    const std::string sample = part.empty() ? "" : names.front() + part.first(1).front();
    if (sample.empty() || sample.size() > kMaxNameBytes) reject(sample, "the name of a node");
    const std::vector<std::string> tails = part.first(part.size());
    std::vector<std::string> longer;
    for (const std::string& head : names) {
      for (const std::string& tail : tails) longer.push_back(head + tail);
    }
    names = std::move(longer);
  }
  return names;
}

}  // namespace

Amount count_gpus(std::span<const Gres> list) {
  Amount count = 0;
  for (const Gres& gres : list) count = saturating_add(count, gres.name == "gpu" ? gres.count : 0);
  return count;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

bool lists_word(std::string_view list, std::string_view word) {
  return std::ranges::any_of(split(list, ",+ "),
                             [&](std::string_view one) { return equal_ignoring_case(one, word); });
}

bool means_unlimited(std::string_view text) {
  return equal_ignoring_case(text, "unlimited") || equal_ignoring_case(text, "infinite") ||
         text == "-1";
}

Amount parse_count(std::string_view text, Amount least, Amount most) {
  const std::optional<Amount> count = parse_integer(text);
  if (!count || *count < least || *count > most) {
    reject(text, fmt::format("a whole number from {} to {}", least, most));
  }
  return *count;
}

Amount parse_limit_count(std::string_view text) {
  if (means_unlimited(text)) return kUnbounded;
  const std::optional<Amount> count = scaled_count(text);
  if (!count) reject(text, "a count or UNLIMITED");
  return *count;
}

double parse_factor(std::string_view text) {
  const double factor = parse_as<double>(text).value_or(-1);
  if (!(factor >= 0 && factor < 1e19)) reject(text, "a number that is 0 or more");
  return factor;
}

bool parse_yes_or_no(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "yes" || word == "true" || word == "up" || word == "1") return true;
  if (word == "no" || word == "false" || word == "down" || word == "0") return false;
  reject(text, "YES or NO");
}

Time parse_minutes(std::string_view text) {
  if (means_unlimited(text)) return kForever;
  const auto number = [&](std::string_view digits) {
    const Amount value = parse_integer(digits).value_or(-1);
    if (value < 0 || value > kMaxCount) reject(text, "a time such as 90, 1:30:00 or 2-12");
    return value;
  };
  std::string_view rest = text;
  const bool has_days = rest.find('-') != std::string_view::npos;
  Time seconds = has_days ? number(take_until(rest, '-')) * kDay : 0;
  const auto colons = std::ranges::count(rest, ':');
  if (colons > 2) number("");
  Time unit = has_days || colons == 2 ? 60 * kMinute : kMinute;
  for (auto field = colons; field >= 0; --field, unit /= 60) {
    seconds += number(take_until(rest, ':')) * unit;
  }
  return seconds >= kHorizon ? kForever : divide_rounding_up(seconds, kMinute) * kMinute;
}

Amount parse_mib(std::string_view text, Fractions fractions) {
  std::string_view digits = text;
  if (digits.size() > 2 && lower_case(digits).ends_with('b') &&
      kDigits.find(digits[digits.size() - 2]) == std::string_view::npos) {
    digits.remove_suffix(1);
  }
  const int scale = take_scale(digits).value_or(2);
  const double mib = std::ldexp(parse_as<double>(digits).value_or(-1), 10 * (scale - 2));
  if (!(mib >= 0 && mib <= kMaxSize) ||
      (fractions == Fractions::kRefused && !parse_integer(digits))) {
    reject(text, "a size in whole units, such as 1500M or 64G");
  }
  return static_cast<Amount>(std::ceil(mib));
}

Time parse_date(std::string_view text) {
  const std::optional<Time> date =
      parse_timestamp(text.size() == 10 ? std::string(text) + "T00:00:00" : std::string(text));
  if (!date || *date < 0) reject(text, "a date such as 2024-03-01T08:00:00");
  return *date;
}

Time local_date(Time unix_time) { return unix_time + fmt::localtime(unix_time).tm_gmtoff; }

Tres parse_tres(std::string_view text) {
  Tres tres;
  for (std::string_view item : split(text, ",")) {
    const std::string name = lower_case(take_until(item, '='));
    if (item == "-1") continue;
    tres[name] = name == "mem" ? parse_mib(item, Fractions::kAllowed) : parse_limit_count(item);
  }
  return tres;
}

TresWeights parse_tres_weights(std::string_view text) {
  TresWeights weights;
  for (std::string_view item : split(text, ",")) {
    const std::string name = lower_case(take_until(item, '='));
    const int base = name == "mem" ? 2 : 0;
    const int scale = take_scale(item).value_or(base);
    weights[name] = std::ldexp(parse_factor(item), 10 * (base - scale));
  }
  return weights;
}

std::vector<Gres> parse_gres(std::string_view text) {
  std::vector<Gres> list;
  for (std::string_view item : split_outside_brackets(text)) {
    if (item.starts_with("gres/") || item.starts_with("gres:")) item.remove_prefix(5);
    std::vector<std::string_view> parts = split(item.substr(0, item.find('(')), ":=");
    std::erase(parts, "no_consume");
    if (parts.empty() || equal_ignoring_case(item, "none")) continue;
    const std::optional<Amount> count =
        parts.size() > 1 ? scaled_count(parts.back()) : std::nullopt;
    if (count) parts.pop_back();
    if (parts.size() > 2) reject(item, "NAME[:TYPE][:COUNT]");
    list.push_back(
        {std::string(parts[0]), std::string(parts.size() > 1 ? parts[1] : ""), count.value_or(1)});
  }
  return list;
}

Tres parse_licenses(std::string_view text) {
  Tres licenses;
  for (const std::string_view item : split(text, ",;")) {
    const std::size_t mark = item.find_first_of(":*=");
    licenses["license/" + lower_case(item.substr(0, mark))] +=
        mark == std::string_view::npos ? 1 : parse_count(item.substr(mark + 1));
  }
  return licenses;
}

std::vector<std::string> parse_list(std::string_view text) {
  const std::vector<std::string_view> items = split(text, ", ");
  return {items.begin(), items.end()};
}

std::vector<std::string> expand_hosts(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view item : split_outside_brackets(text)) {
    std::ranges::move(expand_product(item, kMaxNodes - std::ssize(names)),
                      std::back_inserter(names));
  }
  return names;
}

bool precedes_naturally(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    const std::size_t digits_a = std::min(a.find_first_not_of(kDigits), a.size());
    const std::size_t digits_b = std::min(b.find_first_not_of(kDigits), b.size());
    const bool are_numbers = digits_a > 0 && digits_b > 0;
    // A number with a leading zero is read as a fraction is, from the left.
    if (are_numbers && digits_a != digits_b && a[0] != '0' && b[0] != '0') {
      return digits_a < digits_b;
    }
    const std::string_view piece_a = a.substr(0, are_numbers ? digits_a : 1);
    const std::string_view piece_b = b.substr(0, are_numbers ? digits_b : 1);
    if (piece_a != piece_b) return piece_a < piece_b;
    a.remove_prefix(piece_a.size());
    b.remove_prefix(piece_b.size());
  }
  return a.size() < b.size();
}

std::string limit_text(Time seconds) {
  if (seconds >= kForever) return "UNLIMITED";
  return fmt::format("{}{:02}:{:02}:{:02}",
                     seconds >= kDay ? fmt::format("{}-", seconds / kDay) : "",
                     seconds % kDay / 3600, seconds / 60 % 60, seconds % 60);
}

std::string date_text(Time date) { return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(date)); }

std::string mib_text(Amount mib) {
  return mib > 0 && mib % 1024 == 0 ? fmt::format("{}G", mib / 1024) : fmt::format("{}M", mib);
}

std::string hosts_text(std::span<const std::string> names) {
  Hostlist hosts;
  for (const std::string& name : names) hosts.append(name);
  return hosts.text();
}

}  // namespace rq::slurm
