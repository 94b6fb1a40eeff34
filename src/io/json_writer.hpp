// Writes JSON straight into a string, without a tree.
#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rq {

/// Appends `text` as the inside of a JSON string. Each byte that is not UTF-8 becomes U+FFFD.
void append_json_escaped(std::string& out, std::string_view text);

/// Appends JSON to a string, on one line, with a space after each comma and colon. It puts in the
/// commas; the caller pairs each begin with its end and gives each member of an object a key.
///
///     JsonWriter(out).begin_object().member("id", 7).key("tags").begin_array()...
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(bool truth) { return raw(truth ? "true" : "false"); }
  /// The shortest text that reads back equal; null if it is not finite.
  JsonWriter& value(double number);
  template <std::integral Integer>
  JsonWriter& value(Integer number) {
    char digits[20];
    return raw({digits, std::to_chars(digits, digits + sizeof digits, number).ptr});
  }
  template <typename Value>
  JsonWriter& value(const std::optional<Value>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  template <typename Value>
  JsonWriter& value(const std::vector<Value>& list) {
    begin_array();
    for (const Value& item : list) value(item);
    return end_array();
  }
  JsonWriter& null() { return raw("null"); }
  /// A value that is JSON already.
  JsonWriter& raw(std::string_view json) {
    if (after_value_) out_ += ", ";
    out_ += json;
    after_value_ = true;
    return *this;
  }

  template <typename Value>
  JsonWriter& member(std::string_view name, const Value& content) {
    return key(name).value(content);
  }

 private:
  JsonWriter& open(char bracket) {
    raw({&bracket, 1});
    after_value_ = false;
    return *this;
  }
  JsonWriter& close(char bracket) {
    out_ += bracket;
    after_value_ = true;
    return *this;
  }

  std::string& out_;
  bool after_value_ = false;
};

}  // namespace rq
