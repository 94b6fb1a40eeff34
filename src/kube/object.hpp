#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kube/fields.hpp"

namespace rq::kube {

/// One object of a file, valid for as long as its Document is.
struct Object {
  /// Its apiVersion without the version: "batch", or "" for Pod and Node.
  std::string_view group;
  std::string_view kind;
  Field root;

  bool is(std::string_view in_group, std::string_view of_kind) const {
    return group == in_group && kind == of_kind;
  }
  Field metadata() const { return root["metadata"]; }
  Field spec() const { return root["spec"]; }
  /// "batch/Job", "Pod"
  std::string full_kind() const;
  /// Throws if it has none.
  std::string name() const;
  std::string name_space() const { return std::string(metadata()["namespace"].text("default")); }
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

/// Whether some document of the file has a `kind`, which no jobspec does.
bool has_objects(const Document& document);

}  // namespace rq::kube
