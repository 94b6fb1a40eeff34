// Parses, extends and prints the groups of a hostlist.
#include "base/hostlist.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace rq {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kNowhere = std::string_view::npos;
/// As in the DNS. Without a limit, a short range could multiply a long prefix.
constexpr std::size_t kMaxRangedName = 255;

[[noreturn]] void refuse_hostlist(std::string_view text, std::string_view cause) {
  throw Error("invalid hostlist " + quote_briefly(text) + ": " + std::string(cause));
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == kNowhere;
}

std::int64_t parse_number(std::string_view digits, std::string_view text) {
  if (!is_number(digits)) refuse_hostlist(text, "expected numbers and ranges such as [0-3,7]");
  if (const auto number = parse_integer(digits)) return *number;
  refuse_hostlist(text, "a number is too large");
}

std::size_t padded_size(std::int64_t number, std::size_t width) {
  std::size_t digits = 1;
  for (; number >= 10; number /= 10) ++digits;
  return std::max(digits, width);
}

std::string padded(std::int64_t number, std::size_t width) {
  std::string digits = std::to_string(number);
  if (digits.size() < width) digits.insert(0, width - digits.size(), '0');
  return digits;
}

}  // namespace

Hostlist Hostlist::parse(std::string_view text) {
  Hostlist list;
  std::size_t start = 0;
  bool in_brackets = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '[' || c == ']') {
      if (in_brackets == (c == '[')) refuse_hostlist(text, "its brackets do not pair up");
      in_brackets = !in_brackets;
    } else if (!in_brackets && (c == ',' || c == ' ' || c == '\t')) {
      list.append_expression(text.substr(start, i - start));
      start = i + 1;
    } else if (static_cast<unsigned char>(c) < ' ') {
      refuse_hostlist(text.substr(0, i), "a control character follows");
    }
  }
  if (in_brackets) refuse_hostlist(text, "its brackets do not pair up");
  list.append_expression(text.substr(start));
  return list;
}

void Hostlist::append_expression(std::string_view expression) {
  const std::size_t open = expression.find('[');
  if (expression.empty()) return;
  if (open == kNowhere) return append(expression);
  const std::size_t close = expression.find(']');
  const std::string_view suffix = expression.substr(close + 1);
  if (suffix.find('[') != kNowhere) {
    refuse_hostlist(expression, "a name can have only one pair of brackets");
  }
  const std::string_view items = expression.substr(open + 1, close - open - 1);
  for (std::size_t from = 0; from <= items.size();) {
    const std::string_view item = items.substr(from, items.find(',', from) - from);
    const std::size_t dash = item.find('-');
    const std::string_view low = item.substr(0, dash);
    const Range range{parse_number(low, expression),
                      parse_number(dash == kNowhere ? low : item.substr(dash + 1), expression),
                      low.size()};
    if (range.last < range.first) refuse_hostlist(expression, "a range runs backwards");
    if (open + range.width + suffix.size() > kMaxRangedName) {
      refuse_hostlist(expression, "a name is too long");
    }
    append(expression.substr(0, open), range, suffix);
    from += item.size() + 1;
  }
}

void Hostlist::append(std::string_view name) {
  const std::string_view prefix = name.substr(0, name.find_last_not_of(kDigits) + 1);
  const std::string_view digits = name.substr(prefix.size());
  const auto number = parse_integer(digits);
  if (!number) return groups_.push_back({std::string(name)});
  append(prefix, {*number, *number, digits.size()}, "");
}

void Hostlist::append(std::string_view prefix, Range range, std::string_view suffix) {
  if (groups_.empty() || groups_.back().ranges.empty() || groups_.back().prefix != prefix ||
      groups_.back().suffix != suffix) {
    return groups_.push_back({std::string(prefix), {range}, std::string(suffix)});
  }
  Range& previous = groups_.back().ranges.back();
  if (previous.last == range.first - 1 &&
      padded_size(range.first, previous.width) == padded_size(range.first, range.width)) {
    previous.last = range.last;
  } else {
    groups_.back().ranges.push_back(range);
  }
}

bool Hostlist::contains(std::string_view name) const {
  return std::ranges::any_of(groups_, [&](const Group& group) {
    if (group.ranges.empty()) return name == group.prefix;
    const std::size_t fixed = group.prefix.size() + group.suffix.size();
    if (name.size() <= fixed || !name.starts_with(group.prefix) || !name.ends_with(group.suffix)) {
      return false;
    }
    const std::string_view digits = name.substr(group.prefix.size(), name.size() - fixed);
    const auto number = is_number(digits) ? parse_integer(digits) : std::nullopt;
    return number && std::ranges::any_of(group.ranges, [&](const Range& range) {
             return range.first <= *number && *number <= range.last &&
                    digits.size() == padded_size(*number, range.width);
           });
  });
}

bool Hostlist::may_have_prefix(std::string_view prefix) const {
  return std::ranges::any_of(groups_, [&](const Group& group) {
    return group.prefix.starts_with(prefix) || prefix.starts_with(group.prefix);
  });
}

std::int64_t Hostlist::size() const {
  std::int64_t total = 0;
  for (const Group& group : groups_) {
    if (group.ranges.empty()) total = saturating_add(total, 1);
    for (const Range& range : group.ranges) {
      total = saturating_add(total, saturating_add(range.last - range.first, 1));
    }
  }
  return total;
}

std::vector<std::string> Hostlist::first(std::size_t count) const {
  std::vector<std::string> names;
  names.reserve(std::min<std::size_t>(count, size()));
  for (const Group& group : groups_) {
    if (group.ranges.empty() && names.size() < count) names.push_back(group.prefix);
    for (const Range& range : group.ranges) {
      for (std::int64_t i = 0; i <= range.last - range.first && names.size() < count; ++i) {
        names.push_back(group.prefix + padded(range.first + i, range.width) + group.suffix);
      }
    }
  }
  return names;
}

std::string Hostlist::text() const {
  std::string text;
  for (const Group& group : groups_) {
    if (!text.empty()) text += ',';
    text += group.prefix;
    const bool several = group.ranges.size() > 1 ||
                         (!group.ranges.empty() && group.ranges[0].last > group.ranges[0].first);
    if (several) text += '[';
    for (const Range& range : group.ranges) {
      if (&range != group.ranges.data()) text += ',';
      text += padded(range.first, range.width);
      if (range.last > range.first) text.append(1, '-').append(padded(range.last, range.width));
    }
    if (several) text += ']';
    text += group.suffix;
  }
  return text;
}

HostName parse_host_name(std::string_view host) {
  const std::size_t stem = host.find_last_not_of(kDigits) + 1;
  const std::int64_t id = parse_integer(host.substr(stem)).value_or(-1);
  return {std::string(id < 0 || stem == 0 ? host : host.substr(0, stem)), id};
}

}  // namespace rq
