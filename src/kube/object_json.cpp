#include "kube/object_json.hpp"

#include "io/json_writer.hpp"

namespace rq::kube {
namespace {

void write_part(JsonWriter& json, Value value);

void write_members_of(JsonWriter& json, Value map) {
  for (const auto [key, below] : map.members()) {
    if (key.text() == "managedFields" || key.text().ends_with("/last-applied-configuration")) {
      continue;
    }
    write_part(json.key(key.text()), below);
  }
}

void write_part(JsonWriter& json, Value value) {
  if (value.is_null()) {
    json.null();
  } else if (value.is_map()) {
    write_members_of(json.begin_object(), value);
    json.end_object();
  } else if (value.is_list()) {
    json.begin_array();
    for (const Value item : value.items()) write_part(json, item);
    json.end_array();
  } else if (const auto number = value.is_quoted() ? std::nullopt : Field(value).try_integer()) {
    json.value(*number);
  } else {
    json.value(value.text());
  }
}

}  // namespace

std::string json_of(const Object& object) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  if (!object.root->find("apiVersion")) {
    json.member("apiVersion", std::string(object.group) + (object.group.empty() ? "v1" : "/v1"));
  }
  if (!object.root->find("kind")) json.member("kind", object.kind);
  write_members_of(json, *object.root);
  json.end_object();
  return text;
}

}  // namespace rq::kube
