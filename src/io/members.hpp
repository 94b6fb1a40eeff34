// A type lists its members once, and that list serves to write it as JSON and to read it back. A
// member that is 0, false or empty is left out, so that a later version can add members.
#pragma once

#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "base/spelling.hpp"
#include "io/document.hpp"
#include "io/json_writer.hpp"

namespace rq {

template <typename Owner, typename Type>
struct Named {
  std::string_view name;
  Type Owner::*pointer;
};
template <typename Owner, typename Type>
Named(const char*, Type Owner::*) -> Named<Owner, Type>;

/// Specialise one of these three: a tuple of Named for a struct, the names of an enumeration in its
/// order, or functions `store` and `restore` that turn a value into another type and back.
template <typename T>
inline constexpr auto kMembers = nullptr;
template <typename T>
inline constexpr auto kNames = nullptr;
template <typename T>
struct StoredAs;

namespace members {

template <typename T>
concept Described = !std::is_null_pointer_v<decltype(kMembers<T>)>;
template <typename T>
concept Converted = requires(const T& value) {
  StoredAs<T>::store(value);
};
template <typename T>
concept Optional = requires(T value) {
  value.has_value();
};
template <typename T>
concept ByText = requires {
  typename T::mapped_type;
}
&&std::is_same_v<typename T::key_type, std::string>;
template <typename T>
concept Tuple = requires {
  std::tuple_size<T>::value;
};

template <typename T>
bool is_blank(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || Optional<T>) {
    return !value;
  } else if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else {
    return false;
  }
}

template <std::integral Integer>
Integer read_integer(Value value) {
  if (!std::in_range<Integer>(value.integer())) value.fail_expecting("within its type's range");
  return static_cast<Integer>(value.integer());
}

}  // namespace members

template <typename T>
void write_value(JsonWriter& json, const T& value) {
  using namespace members;
  if constexpr (Converted<T>) {
    write_value(json, StoredAs<T>::store(value));
  } else if constexpr (Described<T>) {
    const auto write = [&](const auto& member) {
      const auto& part = value.*member.pointer;
      if (!is_blank(part)) write_value(json.key(member.name), part);
    };
    json.begin_object();
    std::apply([&](const auto&... member) { (write(member), ...); }, kMembers<T>);
    json.end_object();
  } else if constexpr (std::is_enum_v<T>) {
    json.value(kNames<T>[static_cast<std::size_t>(value)]);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    json.value(value);
  } else if constexpr (Optional<T>) {
    write_value(json, *value);
  } else if constexpr (ByText<T>) {
    json.begin_object();
    for (const auto& [key, item] : value) write_value(json.key(key), item);
    json.end_object();
  } else {
    json.begin_array();
    if constexpr (Tuple<T>) {
      std::apply([&](const auto&... item) { (write_value(json, item), ...); }, value);
    } else {
      for (const auto& item : value) write_value(json, item);
    }
    json.end_array();
  }
}

/// `target` must be as T{} makes it. Throws with file, line and cause.
template <typename T>
void read_value(Value value, T& target) {
  using namespace members;
  if constexpr (Converted<T>) {
    decltype(StoredAs<T>::store(target)) stored{};
    read_value(value, stored);
    target = StoredAs<T>::restore(std::move(stored));
  } else if constexpr (Described<T>) {
    std::apply([&](const auto&... member) { ((target.*member.pointer = {}), ...); }, kMembers<T>);
    for (const Member given : value.members()) {
      const std::string_view key = given.key.text();
      const auto read = [&](const auto& member) {
        if (member.name == key) read_value(given.value, target.*member.pointer);
        return member.name == key;
      };
      if (!std::apply([&](const auto&... member) { return (read(member) || ...); }, kMembers<T>)) {
        given.key.fail("there is no member " + quote_briefly(key));
      }
    }
  } else if constexpr (std::is_enum_v<T>) {
    target = static_cast<T>(
        value.parsed_by([](auto name) { return check_choice("value", name, kNames<T>); }));
  } else if constexpr (std::is_same_v<T, bool>) {
    target = value.boolean();
  } else if constexpr (std::is_integral_v<T>) {
    target = read_integer<T>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    target = value.number();
  } else if constexpr (std::is_same_v<T, std::string>) {
    target = value.text();
  } else if constexpr (Optional<T>) {
    read_value(value, target.emplace());
  } else if constexpr (ByText<T>) {
    for (const Member given : value.members()) {
      read_value(given.value, target[std::string(given.key.text())]);
    }
  } else if constexpr (Tuple<T>) {
    constexpr std::size_t kSize = std::tuple_size_v<T>;
    if (value.items().size() != kSize) value.fail_expecting("a list of " + std::to_string(kSize));
    std::size_t next = 0;
    std::apply([&](auto&... item) { (read_value(value.items()[next++], item), ...); }, target);
  } else {
    target.reserve(value.items().size());
    for (const Value item : value.items()) read_value(item, target.emplace_back());
  }
}

}  // namespace rq
