// Escapes strings, so that the JSON is valid UTF-8 whatever bytes they hold.
#include "io/json_writer.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <bit>
#include <cmath>

namespace rq {
namespace {

/// The length of the valid UTF-8 sequence of several bytes that `text` starts with, or 0.
std::size_t sequence_length(std::string_view text) {
  const std::size_t length = std::countl_one(static_cast<unsigned char>(text[0]));
  return length > 1 && simdjson::validate_utf8(text.substr(0, length)) ? length : 0;
}

void append_escape(std::string& out, unsigned char byte) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";

  const std::size_t i = kSpecial.find(static_cast<char>(byte));
  if (i != std::string_view::npos) {
    out += {'\\', kLetters[i]};
  } else {
    out += fmt::format("\\u{:04x}", byte < ' ' ? byte : 0xFFFD);
  }
}

}  // namespace

void append_json_escaped(std::string& out, std::string_view text) {
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size();) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\') {
      ++i;
    } else if (const std::size_t length = sequence_length(text.substr(i)); length > 0) {
      i += length;
    } else {
      out += text.substr(copied, i - copied);
      append_escape(out, byte);
      copied = ++i;
    }
  }
  out += text.substr(copied);
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ += ": ";
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  raw("\"");
  append_json_escaped(out_, text);
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  char digits[32];
  return raw({digits, std::to_chars(digits, digits + sizeof digits, number).ptr});
}

}  // namespace rq
