// Chooses the parser for a text, and reads typed values from the tree.
#include "io/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <new>

#include "base/numbers.hpp"
#include "base/spelling.hpp"
#include "io/document_builder.hpp"
#include "io/recurring_member.hpp"

namespace rq {
namespace {

/// Text that starts like JSON may be YAML in flow style. Beyond this size it is surely faulty
/// JSON, over which yaml-cpp would take long.
constexpr std::size_t kMaxFlowYamlBytes = std::size_t{1} << 20;

/// Gives `result_out_of_range` for an integer that does not fit.
std::errc read_integer(std::string_view text, std::int64_t& value) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int base = text.starts_with('0') ? 8 : 10;
  if (text.starts_with("0x") || text.starts_with("0X")) {
    base = 16;
    text.remove_prefix(2);
  }
  std::uint64_t magnitude = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, fault] = std::from_chars(text.data(), end, magnitude, base);
  if (stop != end) return std::errc::invalid_argument;
  if (fault != std::errc()) return fault;
  const bool overflows = negative ? __builtin_sub_overflow(0, magnitude, &value)
                                  : __builtin_add_overflow(0, magnitude, &value);
  return overflows ? std::errc::result_out_of_range : std::errc();
}

}  // namespace

Document Document::parse(const Input& input, std::size_t max_values,
                         std::span<RecurringMember* const> recurring) {
  try {
    if (starts_like_json(input.text)) {
      try {
        return read_json(input, max_values, recurring);
      } catch (const NotJson&) {
        if (input.text.size() > kMaxFlowYamlBytes) throw;
        for (RecurringMember* const member : recurring) member->begin_file();
      }
    }
    return read_yaml(input, max_values);
  } catch (const std::bad_alloc&) {
    throw Error(input.name, 0, "too large for the available memory");
  }
}

std::optional<std::int64_t> Value::try_integer() const {
  std::int64_t value = 0;
  if (!is_scalar() || read_integer(text(), value) != std::errc()) return std::nullopt;
  return value;
}

std::int64_t Value::integer() const {
  std::int64_t value = 0;
  const std::errc fault = is_scalar() ? read_integer(text(), value) : std::errc::invalid_argument;
  if (fault == std::errc::result_out_of_range) fail_expecting("an integer that fits in 64 bits");
  if (fault != std::errc()) fail_expecting("an integer");
  return value;
}

std::optional<double> Value::try_number() const {
  if (!is_scalar()) return std::nullopt;
  std::string_view digits = text();
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  const std::optional<double> value = parse_as<double>(digits);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

double Value::number() const {
  if (const std::optional<double> value = try_number()) return *value;
  fail_expecting("a number");
}

bool Value::boolean() const {
  const std::string word = is_scalar() ? lower_case(text()) : "";
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  fail_expecting("true or false");
}

std::optional<Value> Value::find(std::string_view key) const {
  for (const Member member : members()) {
    if (member.key.text() == key) return member.value;
  }
  return std::nullopt;
}

Value Value::at(std::string_view key) const {
  if (const std::optional<Value> value = find(key)) return *value;
  fail(fmt::format("{} lacks the key '{}'", cell_->follows_key ? subject() : "the map", key));
}

void Value::allow_keys(std::span<const std::string_view> known) const {
  for (const auto [key, value] : members()) {
    if (std::ranges::find(known, key.text()) != known.end()) continue;
    key.fail(unknown_choice("key", key.text(), known));
  }
}

void Value::fail_expecting(std::string_view expected) const {
  std::string found = "empty";
  if (is_scalar()) found = quote_briefly(text());
  if (is_list()) found = "a list";
  if (is_map()) found = "a map";
  fail(fmt::format("{} must be {}, not {}", subject(), expected, found));
}

std::string Value::subject() const {
  return cell_->follows_key ? quote_briefly(document_->text(cell_[-1])) : "this item";
}

}  // namespace rq
