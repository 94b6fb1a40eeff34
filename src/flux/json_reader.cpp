// Wraps simdjson's on-demand interface, and finds the places of the faults that it reports.
#include "flux/json_reader.hpp"

#include <simdjson.h>

#include "base/numbers.hpp"
#include "base/split.hpp"

namespace rq {

namespace ondemand = simdjson::ondemand;

struct JsonReader::State {
  const Input& input;
  /// Used only if the input has no room for the bytes that simdjson reads past its end.
  std::string padded_copy = {};
  const char* text = nullptr;
  ondemand::parser parser{};
  ondemand::document document{};

  [[noreturn]] void fail_at(std::size_t offset, const std::string& cause) const {
    const std::size_t last = input.text.find_last_not_of(" \t\r\n");
    if (offset > last) throw input.error_at(last + 1, "invalid JSON: the file ends too early");
    const bool is_comment = input.text[offset] == '/' || input.text[offset] == '#';
    throw input.error_at(offset, "invalid JSON: " + (is_comment ? "it has no comments" : cause));
  }

  /// For a fault between the values of an array or an object.
  [[noreturn]] void fail_here(const std::string& cause) {
    const char* at = nullptr;
    const bool inside = document.current_location().get(at) == simdjson::SUCCESS;
    fail_at(inside ? at - text : input.text.size(), cause);
  }
};

struct Json::Cursor {
  JsonReader::State& state;
  ondemand::value value;
  /// The key that leads here, for errors.
  std::string_view key;
  int depth;
};

namespace {

constexpr int kMaxJsonDepth = 100;

/// simdjson's first pass does not say where a string goes wrong: at a line end or another control
/// character inside it, or else at the opening quote of one that never ends.
std::size_t find_broken_string(std::string_view text) {
  std::size_t opened = std::string_view::npos;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool inside = opened != std::string_view::npos;
    if (inside && static_cast<unsigned char>(text[i]) < ' ') return i;
    if (text[i] == '"') opened = inside ? std::string_view::npos : i;
    if (text[i] == '\\') ++i;
  }
  return opened;
}

std::size_t find_line_that_is_not_utf8(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_until(rest, '\n');
    if (!simdjson::validate_utf8(line)) return line.data() - text.data();
  }
  return 0;
}

bool starts_number(char c) { return c == '-' || (c >= '0' && c <= '9'); }

}  // namespace

Json::Json(Cursor& cursor)
    : cursor_(cursor),
      token_(cursor.value.raw_json_token()),
      offset_(token_.data() - cursor.state.text) {}

void Json::enter() {
  was_read_ = true;
  if (cursor_.depth < kMaxJsonDepth) return;
  throw error("JSON is nested more than " + std::to_string(kMaxJsonDepth) + " deep");
}

Error Json::error(std::string_view cause) const {
  return cursor_.state.input.error_at(offset(), cause);
}

void Json::expected(std::string_view what) const {
  const char c = first();
  if (!starts_number(c) && std::string_view("{[\"tfn").find(c) == std::string_view::npos) {
    cursor_.state.fail_at(offset(), "expected a value");
  }
  const std::string subject = cursor_.key.empty() ? "" : " for '" + std::string(cursor_.key) + "'";
  throw error("expected " + std::string(what) + subject);
}

std::string_view Json::string() {
  if (first() != '"') expected("a string");
  was_read_ = true;
  // Most strings have no escapes, and can be used where they lie.
  std::string_view text = token_;
  if (text.find('\\') == std::string_view::npos &&
      cursor_.value.get_raw_json_string().error() == simdjson::SUCCESS) {
    return text.substr(1, text.rfind('"') - 1);
  }
  if (cursor_.value.get_string().get(text) != simdjson::SUCCESS) {
    cursor_.state.fail_at(offset(), "a string has a bad escape");
  }
  return text;
}

std::string_view Json::string_or_digits() {
  if (!starts_number(first())) return string();
  integer();
  return token_.substr(0, token_.find_first_not_of("-0123456789"));
}

std::int64_t Json::integer() {
  was_read_ = true;
  std::int64_t result = 0;
  if (cursor_.value.get_int64().get(result) == simdjson::SUCCESS) return result;
  // Spreadsheets and data frames write 4 as 4.0.
  const std::string_view text = token_.substr(0, token_.find_first_of(" \t\r\n"));
  const std::size_t point = text.find('.');
  const auto whole = parse_integer(text.substr(0, point));
  if (!whole || point == text.npos || text.find_first_not_of('0', point + 1) != text.npos) {
    expected("a whole number that fits in 64 bits");
  }
  number();
  return *whole;
}

double Json::number() {
  was_read_ = true;
  double result = 0;
  if (cursor_.value.get_double().get(result) != simdjson::SUCCESS) expected("a number");
  return result;
}

bool Json::boolean() {
  was_read_ = true;
  bool result = false;
  if (cursor_.value.get_bool().get(result) != simdjson::SUCCESS) expected("true or false");
  return result;
}

void Json::for_each_member(Callback<std::string_view, Json&> visit) {
  ondemand::object object;
  if (cursor_.value.get_object().get(object) != simdjson::SUCCESS) expected("an object");
  enter();
  for (auto member : object) {
    if (member.error() != simdjson::SUCCESS) {
      cursor_.state.fail_here(
          "expected members of the form \"key\": value, with commas only between them");
    }
    ondemand::field& field = member.value_unsafe();
    const char* const start = field.key().raw();
    const char* end = start;
    while (*end != '"' && *end != '\\') ++end;
    std::string_view key(start, end - start);
    if (*end == '\\' && field.unescaped_key().get(key) != simdjson::SUCCESS) {
      cursor_.state.fail_at(start - cursor_.state.text, "a key has a bad escape");
    }
    Cursor cursor{cursor_.state, field.value(), key, cursor_.depth + 1};
    Json value(cursor);
    visit(key, value);
    value.finish();
  }
}

void Json::for_each_element(Callback<Json&> visit) {
  ondemand::array array;
  if (cursor_.value.get_array().get(array) != simdjson::SUCCESS) expected("an array");
  enter();
  for (auto element : array) {
    if (element.error() != simdjson::SUCCESS) cursor_.state.fail_here("expected ',' or ']'");
    Cursor cursor{cursor_.state, element.value_unsafe(), cursor_.key, cursor_.depth + 1};
    Json value(cursor);
    visit(value);
    value.finish();
  }
}

// simdjson would skip an unread value by counting brackets, and let its faults pass.
void Json::finish() {
  if (was_read_) return;
  if (is_object()) return for_each_member([](std::string_view, Json&) {});
  if (is_array()) return for_each_element([](Json&) {});
  if (is_string()) {
    string();
  } else if (first() == 't' || first() == 'f') {
    boolean();
  } else if (starts_number(first())) {
    number();
  } else if (token_.substr(0, token_.find_first_of(" \t\r\n")) != "null") {
    cursor_.state.fail_at(offset(), "expected a value");
  }
}

JsonReader::JsonReader(const Input& input) : state_(new State{input}) {}

JsonReader::~JsonReader() = default;

void JsonReader::read(Callback<Json&> visit) {
  State& state = *state_;
  const Input& input = state.input;
  const std::string& text = input.text;
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string::npos) throw Error(input.name, 0, "the file is empty");
  if (text[start] != '{' && text[start] != '[') state.fail_at(start, "expected '{' or '['");

  const std::size_t capacity = text.size() + simdjson::SIMDJSON_PADDING;
  state.text = text.data();
  if (text.capacity() < capacity) {
    state.padded_copy.reserve(capacity);
    state.text = state.padded_copy.append(text).data();
  }
  const auto fault = state.parser.iterate(state.text, text.size(), capacity).get(state.document);
  if (fault == simdjson::UNCLOSED_STRING || fault == simdjson::UNESCAPED_CHARS) {
    state.fail_at(find_broken_string(text), "a string is not closed, or has a control character");
  } else if (fault == simdjson::UTF8_ERROR) {
    state.fail_at(find_line_that_is_not_utf8(text), "this line is not UTF-8");
  } else if (fault != simdjson::SUCCESS) {
    throw Error(input.name, 0, simdjson::error_message(fault));
  }

  ondemand::value top;
  if (state.document.get_value().get(top) != simdjson::SUCCESS) {
    state.fail_at(text.size(), "a bracket is not closed");
  }
  Json::Cursor cursor{state, top, "", 0};
  Json value(cursor);
  visit(value);
  value.finish();
  if (state.document.current_location().error() == simdjson::SUCCESS) {
    state.fail_here("there is more after the end of the document");
  }
}

}  // namespace rq
