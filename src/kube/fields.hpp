#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "graph/graph.hpp"
#include "io/document.hpp"

namespace rq::kube {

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
  bool is_true() const { return value_ && value_->boolean(); }
  /// From 0 to 2^31 - 1.
  Amount count(Amount absent) const;
  /// One of `choices`, of which the first is the default.
  std::string_view choice(std::initializer_list<std::string_view> choices) const;
  /// A map of strings, such as labels.
  Properties strings() const;

  template <class Visit>
  void for_each_item(Visit visit) const {
    if (!value_) return;
    for (const Value item : value_->items()) {
      if (!item.is_null()) visit(Field(item));
    }
  }
  /// Whether it is present, and not an empty list or map.
  bool has_content() const;

  /// Adds "FILE:LINE: TEXT", unless that is there already.
  void warn(Warnings& warnings, std::string_view text) const;

 private:
  std::optional<Value> value_;
};

}  // namespace rq::kube
