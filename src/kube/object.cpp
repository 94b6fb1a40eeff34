#include "kube/object.hpp"

#include <fmt/core.h>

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

}  // namespace rq::kube
