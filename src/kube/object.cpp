#include "kube/object.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/spelling.hpp"
#include "base/split.hpp"

namespace rq::kube {
namespace {

void collect(const Field& root, const Object& implied, std::vector<Object>& objects) {
  if (root->is_list()) {
    root.for_each_item([&](const Field& item) { collect(item, implied, objects); });
    return;
  }
  if (!root->is_map()) root->fail_expecting("a Kubernetes object");
  Object object{implied.group, implied.kind, root};
  if (const Field kind = root["kind"]) {
    object.kind = kind.text();
    object.group = group_of(root["apiVersion"].text());
  }
  if (root->find("items") && (!root["kind"] || object.kind.ends_with("List"))) {
    if (root["kind"]) object.kind.remove_suffix(std::string_view("List").size());
    if (const Field items = root["items"]) {
      collect(items, object.kind.empty() ? implied : object, objects);
    }
    return;
  }
  // A list has no name, unlike an object whose kind only ends like one's.
  if (root->find("items") && lower_case(object.kind).ends_with("list") &&
      !object.metadata()["name"]) {
    root["kind"].otherwise(root)->fail(
        fmt::format("the kind {} is in the wrong letter case; that of a list ends in 'List'",
                    quote_briefly(object.kind)));
  }
  if (object.kind.empty()) root->fail("this object has no 'kind'");
  if (object.is("", "Status") && root["message"]) {
    root->fail(fmt::format("this is an error from the API server: {}",
                           quote_briefly(root["message"].text())));
  }
  objects.push_back(object);
}

}  // namespace

bool Field::is_true() const {
  if (!value_) return false;
  if (value_->is_scalar() && text().size() == 1) {
    const std::size_t letter = std::string_view("yYnN").find(text());
    if (letter != std::string_view::npos) return letter < 2;
  }
  return value_->boolean();
}

std::optional<std::int64_t> Field::try_integer() const {
  if (!value_ || !value_->is_scalar()) return std::nullopt;
  if (const std::optional<std::int64_t> plain = value_->try_integer()) return plain;
  if (value_->is_quoted() || text().find_first_of("_ob") == std::string_view::npos) return {};
  std::string digits(text());
  if (digits.starts_with('_')) return std::nullopt;
  std::erase(digits, '_');
  const int base = digits.starts_with("0b")   ? 2
                   : digits.starts_with("0x") ? 16
                   : digits.starts_with('0')  ? 8
                                              : 10;
  const bool has_prefix = base == 2 || base == 16 || digits.starts_with("0o");
  std::int64_t number = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, fault] =
      std::from_chars(digits.data() + (has_prefix ? 2 : 0), end, number, base);
  return stop == end && fault == std::errc() ? std::optional(number) : std::nullopt;
}

std::vector<std::string> Field::words() const {
  std::vector<std::string> words;
  for_each_item([&](const Field& item) { words.emplace_back(item.text()); });
  return words;
}

Field Field::at_path(std::string_view path) const {
  Field at = *this;
  while (!path.empty()) at = at[take_until(path, '.')];
  return at;
}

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
  const Amount number = integer();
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

bool Object::is(std::string_view in_group, std::string_view of_kind) const {
  if (kind.size() != of_kind.size() || group != in_group) return false;
  if (kind == of_kind) return true;
  if (lower_case(kind) != lower_case(of_kind)) return false;
  root["kind"].otherwise(root)->fail(fmt::format(
      "the kind {} is in the wrong letter case; write '{}'", quote_briefly(kind), of_kind));
}

std::string Object::name() const {
  const Field name = root.required("metadata").required("name");
  if (name.text().empty()) name->fail("'name' is empty");
  return std::string(name.text());
}

std::string Object::full_kind() const {
  return fmt::format("{}{}{}", group, group.empty() ? "" : "/", kind);
}

std::vector<Object> objects_in(const Document& document, std::string_view default_kind) {
  std::vector<Object> objects;
  collect(document.roots(), {"", default_kind, {}}, objects);
  return objects;
}

Error none_of_kind(const Document& document, const std::vector<Object>& objects,
                   std::string_view kind, std::string_view expected) {
  if (objects.empty()) {
    return {document.name(), 0, fmt::format("it holds no {}; expected {}", kind, expected)};
  }
  const Object& first = objects.front();
  return {document.name(), first.root->line(),
          fmt::format("it holds no {}, but the kind {}; expected {}", kind,
                      quote_briefly(first.full_kind()), expected)};
}

bool has_objects(const Document& document) {
  for (const Value root : document.roots().items()) {
    const bool is_array = root.is_list() && !root.items().empty();
    const Value first = is_array ? root.items()[0] : root;
    if (first.is_map() && first.find("kind")) return true;
  }
  return false;
}

std::unique_ptr<const Document> file_in(const Object& object, std::string_view name,
                                        const Origin& origin) {
  const Field text = object.is("", "ConfigMap") ? object.root["data"][name] : Field();
  if (!text) return nullptr;
  auto document = std::make_unique<const Document>(Document::parse(
      {fmt::format("{}:{}: {}", origin.file, text->line(), name), std::string(text.text())}));
  if (document->roots().items().empty() || !root_of(*document)) {
    text->fail(fmt::format("{} is empty", name));
  }
  return document;
}

std::string key_of(const Field& field) {
  if (!field || field->is_scalar()) return std::string(field.text()) + '\0';
  std::vector<std::string> parts;
  if (field->is_list()) {
    field.for_each_item([&](const Field& item) { parts.push_back(key_of(item)); });
  } else {
    for (const auto [key, value] : field->members()) parts.push_back(key_of(key) + key_of(value));
    std::ranges::sort(parts);
  }
  std::string key = "(";
  for (const std::string& part : parts) key += part;
  return key + ')';
}

Field condition_of(const Field& status, std::string_view type) {
  Field found;
  status["conditions"].for_each_item([&](const Field& condition) {
    if (condition["type"].text() == type) found = condition;
  });
  return found;
}

}  // namespace rq::kube
