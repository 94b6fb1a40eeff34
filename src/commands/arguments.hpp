#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace rq {

/// The words do not fit the command. The shell adds its usage line.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The words after a command's name. A command takes out its options, and then states how many
/// words must be left.
class Arguments {
 public:
  explicit Arguments(std::vector<std::string> words) : words_(std::move(words)) {}

  /// Whether `name` was among them.
  bool take_flag(std::string_view name);
  /// The value of `name VALUE` or `name=VALUE`; the last, if there are several.
  std::optional<std::string> take_option(std::string_view name);
  /// All of them.
  std::vector<std::string> take_options(std::string_view name);

  /// Throws if there are too few or too many, or if one looks like an option.
  void expect(std::size_t least, std::size_t most) const;
  void expect(std::size_t count) const { expect(count, count); }
  void expect_at_least(std::size_t count) const { expect(count, ~std::size_t{0}); }

  std::size_t size() const { return words_.size(); }
  const std::string& operator[](std::size_t i) const { return words_[i]; }
  std::span<const std::string> from(std::size_t i) const { return std::span(words_).subspan(i); }

 private:
  std::vector<std::string> words_;
};

/// Throws an Error that says what the number was meant to be.
std::int64_t parse_number(std::string_view text, std::string_view what, std::int64_t least = 0,
                          std::int64_t most = kUnbounded - 1);

/// Splits a line into commands at ';' and those into words. Quotes keep spaces, and '#' at the
/// start of a word begins a comment. Throws if a quote is not closed.
std::vector<std::vector<std::string>> split_commands(std::string_view line);

}  // namespace rq
