#include "request/count.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/split.hpp"

namespace rq {
namespace {

/// The term after `value` in a series of products or powers, unless it overflows.
std::optional<Amount> next_term(Amount value, char op, Amount operand) {
  const Amount factor = op == '*' ? operand : value;
  for (Amount times = op == '*' ? 1 : operand - 1; times > 0; --times) {
    if (__builtin_mul_overflow(value, factor, &value)) return std::nullopt;
  }
  return value;
}

Amount range_number(std::string_view digits) {
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) {
    throw Error("a range is MIN-MAX or MIN+, then perhaps :OPERAND and :OPERATOR");
  }
  if (digits.size() > 1 && digits[0] == '0') throw Error("a number in a range starts with 0");
  const std::optional<Amount> number = parse_integer(digits);
  if (!number) throw Error("a number in a range does not fit in 64 bits");
  return *number;
}

Count parse_range(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.ends_with(':')) throw Error("a range ends in ':'");
  std::string_view bounds = take_until(text, ':');
  const bool open = bounds.ends_with('+');
  const Amount min =
      range_number(open ? bounds.substr(0, bounds.size() - 1) : take_until(bounds, '-'));
  const Amount max = open ? kUnbounded : range_number(bounds);
  const Amount operand = text.empty() ? 1 : range_number(take_until(text, ':'));
  if (text.size() > 1) throw Error("the operator must be '+', '*' or '^'");
  return Count::series(min, max, text.empty() ? '+' : text[0], operand);
}

}  // namespace

Count Count::series(Amount min, Amount max, char op, Amount operand) {
  if (min < 1) throw Error("'min' must be at least 1");
  if (max < min) throw Error(fmt::format("'max' ({}) is less than 'min' ({})", max, min));
  if (op != '+' && op != '*' && op != '^') throw Error("the operator must be '+', '*' or '^'");
  if (operand < 1) throw Error("the operand must be at least 1");
  if (op != '+' && operand < 2) {
    throw Error(fmt::format("the operand of '{}' must be at least 2", op));
  }
  if (op == '^' && min < 2) throw Error("'min' must be at least 2 with the operator '^'");

  Count count(min);
  count.op_ = op;
  count.operand_ = operand;
  count.max_ = count.largest_between(max);
  return count.is_fixed() ? Count(min) : count;
}

Count Count::one_of(const Idset& counts) {
  if (counts.empty()) throw Error("the set of counts is empty");
  const auto& ranges = counts.ranges();
  if (ranges.front().first < 1) throw Error("every count must be at least 1");
  Count count = series(ranges.front().first, ranges.back().last);
  if (ranges.size() > 1) count.set_ = counts;
  return count;
}

Count Count::parse(std::string_view text) {
  const bool is_range = text.find_first_of("+:") != std::string_view::npos;
  try {
    return is_range ? parse_range(text) : one_of(Idset::parse(text));
  } catch (const Error& error) {
    throw Error(fmt::format("invalid count {}: {}", quote_briefly(text), error.what()));
  }
}

Amount Count::largest_between(Amount available) const {
  if (set_) {
    const auto& ranges = set_->ranges();
    const auto beyond = std::partition_point(
        ranges.begin(), ranges.end(), [&](const auto& range) { return range.first <= available; });
    return std::min(std::prev(beyond)->last, available);
  }
  if (op_ == '+') return operand_ == 1 ? available : available - (available - min_) % operand_;
  for (Amount term = min_;;) {
    const std::optional<Amount> next = next_term(term, op_, operand_);
    if (!next || *next > available) return term;
    term = *next;
  }
}

std::string Count::text() const {
  if (set_) return set_->text();
  if (is_fixed()) return std::to_string(min_);
  std::string text = largest_between(kUnbounded) == max_ ? fmt::format("{}+", min_)
                                                         : fmt::format("{}-{}", min_, max_);
  if (operand_ != 1) text += fmt::format(":{}", operand_);
  if (op_ != '+') text += fmt::format(":{}", op_);
  return text;
}

}  // namespace rq
