// Reads JSON by simdjson's on-demand interface, which unlike its tree knows where each value is.
#include <fmt/core.h>
#include <simdjson.h>

#include <new>

#include "base/split.hpp"
#include "io/document_builder.hpp"
#include "io/recurring_member.hpp"

namespace rq {
namespace {

namespace json = simdjson::ondemand;

static_assert(kInputPadding >= simdjson::SIMDJSON_PADDING);

constexpr std::string_view kSpace = " \t\n\r";

class JsonReader {
 public:
  JsonReader(const Input& input, std::size_t max_values,
             std::span<RecurringMember* const> recurring)
      : input_(input), builder_(input, max_values), text_(input.text), recurring_(recurring) {
    if (input.text.capacity() - input.text.size() < simdjson::SIMDJSON_PADDING) {
      padded_copy_ = input.text + std::string(simdjson::SIMDJSON_PADDING, ' ');
      text_ = {padded_copy_.data(), input.text.size()};
    }
    line_end_ = text_.find('\n');
  }

  Document read() {
    if (const simdjson::error_code fault = start(text_)) {
      if (fault == simdjson::MEMALLOC) throw std::bad_alloc();
      fail(faulty_line(), error_message(fault));
    }
    // With brackets that do not close, the walk would run past the end.
    const std::size_t last = text_.find_last_not_of(kSpace);
    if (text_[last] != (text_[text_.find_first_not_of(kSpace)] == '[' ? ']' : '}')) {
      fail(last + 1, "the text ends before its first bracket is closed");
    }
    for (RecurringMember* const member : recurring_) member->begin_file();
    read_value(checked(document_.get_value()), {(1U << recurring_.size()) - 1, 0});
    // Objects may follow one another, as `jq` prints them.
    for (std::size_t at = location(); at < text_.size();) {
      if (text_[at] != '{') fail(at, "more text follows the end");
      const std::size_t end = end_of_object(at);
      if (const auto fault = start(text_.substr(at, end - at))) fail(at, error_message(fault));
      read_value(checked(document_.get_value()));
      at = text_.find_first_not_of(kSpace, end);
    }
    return builder_.finish();
  }

 private:
  /// The recurring members that may lie below a value, one bit each, and how many keys led to it.
  struct Path {
    unsigned leads_to;
    std::size_t depth;
  };

  std::size_t end_of_object(std::size_t begin) const {
    std::size_t depth = 0;
    for (std::size_t at = begin; at < text_.size(); ++at) {
      if (text_[at] == '{') ++depth;
      if (text_[at] == '}' && --depth == 0) return at + 1;
      if (text_[at] != '"') continue;
      for (++at; at < text_.size() && text_[at] != '"';) at += text_[at] == '\\' ? 2 : 1;
    }
    fail(begin, "this object is never closed");
  }
  simdjson::error_code start(std::string_view text) {
    return parser_.iterate(text, text.size() + simdjson::SIMDJSON_PADDING).get(document_);
  }

  /// simdjson's first pass finds faults in strings, but not where they are. No string spans
  /// lines, so a run of whole lines can be tried by itself.
  std::size_t faulty_line() {
    std::string_view lines = text_;
    for (;;) {
      std::size_t cut = lines.rfind('\n', lines.size() / 2);
      if (cut == std::string_view::npos) cut = lines.find('\n');
      if (cut == std::string_view::npos) return lines.data() - text_.data();
      const simdjson::error_code fault = cut == 0 ? simdjson::EMPTY : start(lines.substr(0, cut));
      lines = fault && fault != simdjson::EMPTY ? lines.substr(0, cut) : lines.substr(cut + 1);
    }
  }

  void read_value(json::value value, Path path = {}) {
    const std::string_view token = value.raw_json_token();
    const int line = line_of(token.data());
    switch (checked(value.type())) {
      case json::json_type::object:
        builder_.open(line, Document::Kind::kMap);
        for (auto member : checked(value.get_object())) read_member(checked(member), path);
        builder_.close();
        return;
      case json::json_type::array:
        builder_.open(line, Document::Kind::kList);
        for (auto item : checked(value.get_array())) read_value(checked(item));
        builder_.close();
        return;
      case json::json_type::string:
        builder_.add_scalar(line, checked(value.get_string()), true);
        return;
      case json::json_type::null:
        if (trim(token, kSpace) != "null") fail(location(), error_message(simdjson::N_ATOM_ERROR));
        builder_.add_null(line);
        return;
      case json::json_type::boolean:
        checked(value.get_bool());
        break;
      case json::json_type::number:
        checked(value.get_double());
        break;
    }
    builder_.add_scalar(line, trim(token, kSpace), false);
  }

  void read_member(json::field member, Path path) {
    const int line = line_of(member.key().raw());
    const std::string_view key = checked(member.unescaped_key());
    builder_.add_scalar(line, key, true);
    Path below{0, path.depth + 1};
    for (std::size_t i = 0; path.leads_to >> i != 0; ++i) {
      const std::vector<std::string_view>& keys = recurring_[i]->path();
      if ((path.leads_to >> i & 1) == 0 || keys[path.depth] != key) continue;
      if (keys.size() == below.depth) return read_recurring(member.value(), *recurring_[i]);
      below.leads_to |= 1U << i;
    }
    read_value(member.value(), below);
  }

  void read_recurring(json::value value, RecurringMember& member) {
    const char* const start = value.raw_json_token().data();
    if (*start != '[' && *start != '{') return read_value(value);
    const std::size_t begin = start - text_.data();
    const int line = line_of(start);
    // The input's own text outlives this reader, and its padded copy does not.
    const std::string_view rest = std::string_view(input_.text).substr(begin);
    if (member.recognizes(rest, line)) {
      builder_.open(line, *start == '[' ? Document::Kind::kList : Document::Kind::kMap);
      builder_.close();
      return;
    }
    read_value(value);
    member.note_new(trim(rest.substr(0, location() - begin), kSpace), line);
  }

  /// For places in rising order.
  int line_of(const char* place) {
    while (line_end_ < static_cast<std::size_t>(place - text_.data())) {
      line_end_ = text_.find('\n', line_end_ + 1);
      ++line_;
    }
    return line_;
  }

  std::size_t location() {
    const char* place = nullptr;
    return document_.current_location().get(place) ? text_.size() : place - text_.data();
  }

  template <class T>
  T checked(simdjson::simdjson_result<T> result) {
    if (result.error()) fail(location(), error_message(result.error()));
    return std::move(result).value_unsafe();
  }

  [[noreturn]] void fail(std::size_t offset, std::string_view cause) const {
    throw NotJson(input_.error_at(offset, fmt::format("invalid JSON: {}", cause)));
  }

  const Input& input_;
  DocumentBuilder builder_;
  std::string padded_copy_;
  std::string_view text_;
  std::span<RecurringMember* const> recurring_;
  /// Making a parser costs more than reading a jobspec. A large text gets its own, whose memory
  /// goes with it.
  static constexpr std::size_t kSmallText = 64 << 10;
  static inline thread_local json::parser shared_parser_{};
  json::parser own_parser_{};
  json::parser& parser_ = text_.size() <= kSmallText ? shared_parser_ : own_parser_;
  json::document document_;
  std::size_t line_end_;
  int line_ = 1;
};

}  // namespace

bool starts_like_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kSpace);
  return first != std::string_view::npos && (text[first] == '{' || text[first] == '[');
}

Document read_json(const Input& input, std::size_t max_values,
                   std::span<RecurringMember* const> recurring) {
  return JsonReader(input, max_values, recurring).read();
}

}  // namespace rq
