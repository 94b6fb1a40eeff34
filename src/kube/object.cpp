#include "kube/object.hpp"
#include "base/spelling.hpp"

#include <fmt/core.h>
#include <algorithm>

namespace rq::kube {
namespace {

std::string_view group_of(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? "" : api_version.substr(0, slash);
}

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
  if (object.kind.empty()) root->fail("this object has no 'kind'");
  if (object.is("", "Status") && root["message"]) {
    root->fail(fmt::format("this is an error from the API server: {}",
                           quote_briefly(root["message"].text())));
  }
  objects.push_back(object);
}

}  // namespace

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

Field condition_of(const Field& status, std::string_view type) {
  Field found;
  status["conditions"].for_each_item([&](const Field& condition) {
    if (condition["type"].text() == type) found = condition;
  });
  return found;
}

}  // namespace rq::kube
