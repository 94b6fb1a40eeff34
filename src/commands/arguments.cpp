#include "commands/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rq {

bool Arguments::take_flag(std::string_view name) { return std::erase(words_, name) > 0; }

std::optional<std::string> Arguments::take_option(std::string_view name) {
  std::vector<std::string> values = take_options(name);
  return values.empty() ? std::nullopt : std::optional(std::move(values.back()));
}

std::vector<std::string> Arguments::take_options(std::string_view name) {
  std::vector<std::string> values;
  for (auto word = words_.begin(); word != words_.end();) {
    if (*word == name) {
      if (word + 1 == words_.end()) throw UsageError(fmt::format("{} needs a value", name));
      values.push_back(word[1]);
      word = words_.erase(word, word + 2);
    } else if (word->starts_with(name) && (*word)[name.size()] == '=') {
      values.push_back(word->substr(name.size() + 1));
      word = words_.erase(word);
    } else {
      ++word;
    }
  }
  return values;
}

void Arguments::expect(std::size_t least, std::size_t most) const {
  for (const std::string& word : words_) {
    if (word.starts_with("--")) throw UsageError(fmt::format("unknown option '{}'", word));
  }
  if (words_.size() < least) throw UsageError("too few arguments");
  if (words_.size() > most) throw UsageError(fmt::format("unexpected argument '{}'", words_[most]));
}

std::int64_t parse_number(std::string_view text, std::string_view what, std::int64_t least,
                          std::int64_t most) {
  const auto number = parse_integer(text);
  if (number && *number >= least && *number <= most) return *number;
  const std::string range = most >= kUnbounded - 1 ? fmt::format("of {} or more", least)
                                                   : fmt::format("from {} to {}", least, most);
  throw Error(fmt::format("{} must be a whole number {}, not '{}'", what, range, text));
}

std::vector<std::vector<std::string>> split_commands(std::string_view line) {
  std::vector<std::vector<std::string>> commands;
  bool in_command = false;
  bool in_word = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == ' ' || c == '\t' || c == '\r' || c == ';') {
      in_word = false;
      in_command &= c != ';';
      continue;
    }
    if (c == '#' && !in_word) break;
    if (!std::exchange(in_command, true)) commands.emplace_back();
    if (!std::exchange(in_word, true)) commands.back().emplace_back();

    std::string& word = commands.back().back();
    if (c == '"' || c == '\'') {
      const std::size_t end = line.find(c, at + 1);
      if (end == std::string_view::npos) throw Error(fmt::format("the quote {} is not closed", c));
      word += line.substr(at + 1, end - at - 1);
      at = end;
    } else {
      word += c;
    }
  }
  return commands;
}

}  // namespace rq
