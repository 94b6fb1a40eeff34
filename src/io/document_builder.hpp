// What the JSON and YAML readers behind Document::parse share.
#pragma once

#include "io/document.hpp"

namespace rq {

/// Makes a Document from a parser's events, and enforces the limits on it.
class DocumentBuilder {
 public:
  /// A finished value, as an alias needs it.
  struct Subtree {
    Document::Cell cell;
    /// Keys and values, with aliases expanded.
    std::size_t weight;
    std::size_t height;
  };

  DocumentBuilder(const Input& input, std::size_t max_values);

  bool expects_key() const {
    return open_.back().kind == Document::Kind::kMap &&
           (pending_.size() - open_.back().first) % 2 == 0;
  }
  Subtree add_null(int line);
  Subtree add_scalar(int line, std::string_view text, bool quoted);
  void add_alias(int line, const Subtree& original);
  void open(int line, Document::Kind kind);
  Subtree close();
  Document finish();

 private:
  using Cell = Document::Cell;

  struct Container {
    Document::Kind kind;
    int line;
    /// Where its children start in `pending_`.
    std::size_t first;
    std::size_t weight_before;
    std::size_t height = 1;
  };

  Subtree add(Cell cell, std::size_t weight);
  void check_depth(int line, std::size_t height) const;
  [[noreturn]] void fail_past_limit(int line, std::string_view what, std::size_t limit,
                                    std::string_view unit = "") const;
  void check_unique_keys(std::size_t first);
  void resolve_merge_key(std::size_t first);
  [[noreturn]] void fail(int line, std::string_view cause) const {
    throw Error(document_.name_, line, cause);
  }

  Document document_;
  std::size_t max_values_;
  std::size_t weight_ = 0;
  std::size_t aliased_weight_ = 0;
  std::vector<Container> open_;
  /// The children of the open containers, which move to the document together as each closes.
  std::vector<Cell> pending_;
  std::vector<const Cell*> sorted_keys_;
};

/// The text breaks JSON's grammar, though perhaps not YAML's.
struct NotJson : Error {
  explicit NotJson(const Error& error) : Error(error) {}
};

Document read_json(const Input& input, std::size_t max_values,
                   std::span<RecurringMember* const> recurring = {});

/// Where a scalar that is not a key was written.
struct ScalarSource {
  /// In the input, of its first character: perhaps a quote, a tag or an anchor.
  std::size_t offset;
  /// Of its text, in the document's strings.
  std::uint32_t begin;
  std::uint32_t size;
};

Document read_yaml(const Input& input, std::size_t max_values,
                   std::vector<ScalarSource>* sources = nullptr);

}  // namespace rq
