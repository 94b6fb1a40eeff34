#include "kube/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.hpp"

namespace rq::kube {

Field Field::operator[](std::string_view key) const {
  if (!value_) return {};
  const std::optional<Value> found = value_->find(key);
  return found ? Field(*found) : Field();
}

Field Field::required(std::string_view key) const {
  const Value value = value_->at(key);
  if (value.is_null()) value.fail(fmt::format("'{}' is empty", key));
  return value;
}

Amount Field::count(Amount absent) const {
  constexpr Amount kMost = std::numeric_limits<std::int32_t>::max();
  if (!value_) return absent;
  const Amount number = value_->integer();
  if (number < 0 || number > kMost) value_->fail_expecting(fmt::format("from 0 to {}", kMost));
  return number;
}

std::string_view Field::choice(std::initializer_list<std::string_view> choices) const {
  if (text().empty()) return *choices.begin();
  const auto* const found = std::ranges::find(choices, text());
  if (found == choices.end()) value_->fail(unknown_choice("value", text(), choices));
  return *found;
}

Properties Field::strings() const {
  Properties strings;
  if (!value_) return strings;
  for (const auto [key, value] : value_->members()) {
    strings.emplace(key.text(), Field(value).text());
  }
  return strings;
}

bool Field::has_content() const {
  if (!value_) return false;
  if (value_->is_list()) return !value_->items().empty();
  return !value_->is_map() || !value_->members().empty();
}

void Field::warn(Warnings& warnings, std::string_view text) const {
  std::string warning = value_->located(text);
  if (std::ranges::find(warnings, warning) == warnings.end()) {
    warnings.push_back(std::move(warning));
  }
}

}  // namespace rq::kube
