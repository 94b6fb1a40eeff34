// Finds the Kubernetes objects of a file, and reads their fields.
#pragma once

#include <memory>
#include <optional>

#include "graph/graph.hpp"
#include "io/document.hpp"

namespace rq::kube {

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

/// The part of an affinity that binds.
inline constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";

/// A part of a Kubernetes object that may be absent, as most may. A null counts as absent, and so
/// does everything below what is absent. A value of the wrong kind is an Error at its place.
class Field {
 public:
  Field() = default;
  Field(Value value) {
    if (!value.is_null()) value_ = value;
  }

  explicit operator bool() const { return value_.has_value(); }
  const Value& operator*() const { return *value_; }
  const Value* operator->() const { return &*value_; }

  Field operator[](std::string_view key) const;
  /// Throws if the key is absent. This field must be present.
  Field required(std::string_view key) const;
  /// This, or the other if this is absent.
  Field otherwise(const Field& other) const { return value_ ? *this : other; }

  std::string_view text(std::string_view absent = "") const {
    return value_ ? value_->text() : absent;
  }
  /// These two read YAML as kubectl does, for which `y` is true and `1_000` a number.
  bool is_true() const;
  std::optional<std::int64_t> try_integer() const;
  /// This field must be present.
  std::int64_t integer() const { return try_integer() ? *try_integer() : value_->integer(); }
  /// From 0 to 2^31 - 1.
  Amount count(Amount absent) const;
  /// One of `choices`, of which the first is the default.
  std::string_view choice(std::initializer_list<std::string_view> choices) const;
  /// A map of strings, such as labels.
  Properties strings() const;
  /// A list of strings.
  std::vector<std::string> words() const;
  /// Follows keys that are joined by dots. "" is this field.
  Field at_path(std::string_view path) const;

  template <class Visit>
  void for_each_item(Visit visit) const {
    if (!value_) return;
    for (const Value item : value_->items()) {
      if (!item.is_null()) visit(Field(item));
    }
  }
  /// What `read` makes of each item.
  template <class Item>
  std::vector<Item> read_items(Item (*read)(const Field&)) const {
    std::vector<Item> items;
    for_each_item([&](const Field& item) { items.push_back(read(item)); });
    return items;
  }
  /// Whether it is present, and not an empty list or map.
  bool has_content() const;

  /// Adds "FILE:LINE: TEXT", unless that is there already.
  void warn(Warnings& warnings, std::string_view text) const;

 private:
  std::optional<Value> value_;
};

inline std::string_view group_of(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? "" : api_version.substr(0, slash);
}

/// Where an object was declared.
struct Origin {
  std::string file;
  int line = 0;

  std::string located(std::string_view text) const { return Error::located(file, line, text); }
  [[noreturn]] void fail(std::string_view cause) const { throw Error(file, line, cause); }
};

/// One object of a file, valid for as long as its Document is.
struct Object {
  /// Its apiVersion without the version: "batch", or "" for Pod and Node.
  std::string_view group;
  std::string_view kind;
  Field root;

  /// Throws if only the letter case of the kind differs, so that no reader passes it over.
  bool is(std::string_view in_group, std::string_view of_kind) const;
  Field metadata() const { return root["metadata"]; }
  Field spec() const { return root["spec"]; }
  /// "batch/Job", "Pod"
  std::string full_kind() const;
  /// Throws if it has none.
  std::string name() const;
  std::string name_space() const {
    const std::string_view written = metadata()["namespace"].text();
    return std::string(written.empty() ? "default" : written);
  }
  /// "NAMESPACE/NAME"
  std::string full_name() const { return name_space() + '/' + name(); }
};

/// The objects of all the file's documents, with lists unpacked. One that does not say its kind
/// has that of its list, as in a NodeList, or else is of the core group's `default_kind`. Throws if
/// that is empty too.
std::vector<Object> objects_in(const Document& document, std::string_view default_kind = "");

/// For a file whose objects include none of the `kind` that it should have.
Error none_of_kind(const Document& document, const std::vector<Object>& objects,
                   std::string_view kind, std::string_view expected);

inline Field root_of(const Document& document) { return document.roots().items()[0]; }

/// A ConfigMap's file of that name, parsed. Null for another object, or if it has none.
std::unique_ptr<const Document> file_in(const Object& object, std::string_view name,
                                        const Origin& origin);

/// Equal for fields with the same content, in whatever order their maps have it.
std::string key_of(const Field& field);

/// The one of a status's `conditions` that has this type.
Field condition_of(const Field& status, std::string_view type);

/// Null if there is none.
template <class T>
const T* find_named(const ByName<T>& objects, std::string_view name) {
  const auto found = objects.find(name);
  return found == objects.end() ? nullptr : &found->second;
}

/// Whether some document of the file has a `kind`, which no jobspec does.
bool has_objects(const Document& document);

}  // namespace rq::kube
