// Reads JSON in one pass, without building a tree. All of the text is checked.
#pragma once

#include <memory>

#include "io/input.hpp"

namespace rq {

/// A reference to a callable that outlives it: std::function without the allocation.
template <typename... Arguments>
class Callback {
 public:
  template <typename Function>
  Callback(const Function& function)
      : function_(&function), call_([](const void* erased, Arguments... arguments) {
          (*static_cast<const Function*>(erased))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_;
  void (*call_)(const void*, Arguments...);
};

/// The value that a JsonReader has come to. It can be read once, during the call that was given
/// it; left unread, it is checked and skipped. A value of the wrong type is an Error at its place.
class Json {
 public:
  /// Where the value starts in the input.
  std::size_t offset() const { return offset_; }
  Error error(std::string_view cause) const;

  bool is_object() const { return first() == '{'; }
  bool is_array() const { return first() == '['; }
  bool is_string() const { return first() == '"'; }
  bool is_null() const { return first() == 'n'; }

  /// Valid while the input and the reader are.
  std::string_view string();
  /// A string, or a whole number as it is written.
  std::string_view string_or_digits();
  std::int64_t integer();
  double number();
  bool boolean();
  void for_each_member(Callback<std::string_view, Json&> visit);
  void for_each_element(Callback<Json&> visit);

 private:
  friend class JsonReader;
  struct Cursor;

  explicit Json(Cursor& cursor);
  char first() const { return *token_.data(); }
  [[noreturn]] void expected(std::string_view what) const;
  void enter();
  void finish();

  Cursor& cursor_;
  /// The value's first token, with the white space after it.
  std::string_view token_;
  std::size_t offset_;
  bool was_read_ = false;
};

class JsonReader {
 public:
  explicit JsonReader(const Input& input);
  ~JsonReader();

  /// Calls `visit` with the top value, which must be an object or an array.
  void read(Callback<Json&> visit);

 private:
  friend class Json;
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace rq
