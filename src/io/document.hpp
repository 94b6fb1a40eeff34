// The tree of a YAML or JSON file, with aliases and merge keys resolved. Keys are unique scalars.
#pragma once

#include <limits>
#include <span>
#include <type_traits>

#include "io/input.hpp"

namespace rq {

inline constexpr std::size_t kMaxDocumentDepth = 200;

bool starts_like_json(std::string_view text);

class RecurringMember;
class Value;

class Document {
 public:
  enum class Kind : std::uint8_t { kNull, kScalar, kList, kMap };

  /// Throws with file, line and cause, also if there are more than `max_values` keys and values.
  /// If the file is JSON, the `recurring` members are looked for in its first document.
  static Document parse(const Input& input,
                        std::size_t max_values = std::numeric_limits<std::size_t>::max(),
                        std::span<RecurringMember* const> recurring = {});

  /// The file's name.
  const std::string& name() const { return name_; }
  /// A list of the file's documents: YAML may have several, separated by `---`, or none.
  Value roots() const;

 private:
  friend class Value;
  friend class DocumentBuilder;
  friend class DocumentCache;

  /// A scalar is `size` bytes of `strings_`. A list is `size` consecutive cells, and a map twice
  /// as many, each key before its value. An alias is a copy of one cell, and shares the rest.
  struct Cell {
    std::uint32_t begin;
    std::uint32_t size;
    std::uint32_t line : 28;
    Kind kind : 2;
    bool quoted : 1;
    bool follows_key : 1;
  };

  std::string_view text(const Cell& cell) const {
    return {strings_.data() + cell.begin, cell.size};
  }

  std::string name_;
  std::vector<Cell> cells_;
  std::string strings_;
};

struct Member;

/// A place in a Document, which must neither move nor end while this is in use. An accessor that
/// finds the wrong kind of value throws an Error with file, line and cause.
class Value {
 public:
  /// The items of a list or the members of a map, in the file's order.
  template <class Element>
  class Range;

  bool is_null() const { return cell_->kind == Document::Kind::kNull; }
  bool is_scalar() const { return cell_->kind == Document::Kind::kScalar; }
  bool is_list() const { return cell_->kind == Document::Kind::kList; }
  bool is_map() const { return cell_->kind == Document::Kind::kMap; }
  /// Whether a scalar was marked as a string: by quotes, as a block or by a tag.
  bool is_quoted() const { return cell_->quoted; }
  int line() const { return cell_->line; }

  /// Any scalar, as text.
  std::string_view text() const {
    if (!is_scalar()) fail_expecting("a string");
    return document_->text(*cell_);
  }
  /// As in YAML 1.1, 0x starts a hexadecimal integer and 0 an octal one. Quotes are ignored.
  std::int64_t integer() const;
  std::optional<std::int64_t> try_integer() const;
  /// A finite decimal number.
  double number() const;
  std::optional<double> try_number() const;
  /// true or false, yes or no, on or off, in any case.
  bool boolean() const;

  Range<Value> items() const;
  Range<Member> members() const;
  /// The value of a map's key. Takes time linear in the size of the map.
  std::optional<Value> find(std::string_view key) const;
  Value at(std::string_view key) const;
  /// Throws, with a suggestion, if the map has a key that is not among these.
  void allow_keys(std::span<const std::string_view> known) const;

  /// "FILE:LINE: CAUSE"
  std::string located(std::string_view cause) const {
    return Error::located(document_->name(), line(), cause);
  }
  [[noreturn]] void fail(std::string_view cause) const { throw Error(located(cause)); }
  /// Throws "'KEY' must be EXPECTED, not WHAT IT IS".
  [[noreturn]] void fail_expecting(std::string_view expected) const;
  /// Calls `parse(text())`, and adds this place to any Error that it throws.
  template <class Parse>
  auto parsed_by(Parse parse) const {
    const std::string_view scalar = text();
    try {
      return parse(scalar);
    } catch (const Error& error) {
      fail(error.what());
    }
  }

 private:
  friend class Document;

  Value(const Document* document, const Document::Cell* cell) : document_(document), cell_(cell) {}
  Value operator+(std::size_t cells) const { return {document_, cell_ + cells}; }
  Value first_child() const { return {document_, document_->cells_.data() + cell_->begin}; }
  std::string subject() const;

  const Document* document_;
  const Document::Cell* cell_;
};

struct Member {
  Value key;
  Value value;
};

template <class Element>
class Value::Range {
 public:
  struct Iterator {
    const Range* range;
    std::size_t index;

    Element operator*() const { return (*range)[index]; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  Range(Value first, std::size_t size) : first_(first), size_(size) {}

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size_}; }
  Element operator[](std::size_t i) const {
    if constexpr (std::is_same_v<Element, Member>) {
      return {first_ + 2 * i, first_ + (2 * i + 1)};
    } else {
      return first_ + i;
    }
  }

 private:
  Value first_;
  std::size_t size_;
};

inline Value Document::roots() const { return {this, &cells_.back()}; }

inline Value::Range<Value> Value::items() const {
  if (!is_list()) fail_expecting("a list");
  return {first_child(), cell_->size};
}

inline Value::Range<Member> Value::members() const {
  if (!is_map()) fail_expecting("a map");
  return {first_child(), cell_->size};
}

}  // namespace rq
