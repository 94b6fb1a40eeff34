#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "io/input.hpp"

namespace rq {

inline constexpr int kMaxJsonDepth = 100;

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
  std::size_t offset() const;
  Error error(std::string_view cause) const;

  bool is_object() const;
  bool is_array() const;
  bool is_string() const;
  bool is_null() const;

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

  explicit Json(Cursor& cursor) : cursor_(cursor) {}
  [[noreturn]] void expected(std::string_view what) const;
  void finish();

  Cursor& cursor_;
};

/// Reads JSON in one pass, without building a tree. All of the text is checked.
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
