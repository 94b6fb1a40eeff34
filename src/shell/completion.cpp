#include "shell/completion.hpp"

#include "base/split.hpp"
#include "commands/commands.hpp"
#include "flux/find_expression.hpp"

namespace rq {
namespace {

using Words = std::vector<std::string>;

Words command_names() {
  Words names;
  for (const Command* command : all_commands()) names.emplace_back(command->name);
  return names;
}

Words paths_near(const Engine& engine, std::string_view word) {
  const Graph& graph = engine.graph();
  const std::size_t slash = word.rfind('/');
  Words paths;
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    const Children& children = engine.paths().children(s);
    const auto add = [&](VertexId v) {
      paths.push_back(graph.path(s, v) + (children.any(v) ? "/" : ""));
    };
    if (slash != 0 && slash != std::string_view::npos) {
      for (const VertexId parent : engine.paths().find(s, word.substr(0, slash))) {
        children.for_each(parent, add);
      }
    } else if (graph.root(s) != kNoVertex) {
      add(graph.root(s));
    }
  }
  return paths;
}

Words instance_names(const Site& site) {
  Words names;
  for (const auto& child : site.children()) names.push_back(child->name());
  return names;
}

/// The words of a usage line, apart from its options and their values.
struct Usage {
  std::vector<std::string_view> positional;
  Words options = {"--json"};

  explicit Usage(std::string_view usage) {
    bool in_option = false;
    for (const std::string_view word : split(usage, " ")) {
      const bool starts_option = word.starts_with("[--");
      if (starts_option || word.starts_with("--")) options.emplace_back(split(word, "[]|").front());
      if (!starts_option && !in_option) positional.push_back(split(word, "[]").front());
      in_option = (in_option || starts_option) && !word.ends_with(']');
    }
  }
};

std::optional<Words> possible_words(Site& site, std::string_view before, std::string_view word) {
  const std::vector<std::string_view> words = split(before.substr(before.rfind(';') + 1), " \t");
  if (words.empty()) return command_names();
  const Command* const command = find_command(words.front());
  if (command == nullptr) return Words();
  const Usage usage(command->usage);
  if (word.starts_with('-')) return usage.options;

  if (command->usage == "EXPRESSION") return criterion_openings();
  const std::size_t position = words.size() - 1;
  if (command->name == "instance" && position == 1) return instance_names(site);
  if (command->usage.starts_with("PATH...")) return paths_near(site.engine(), word);
  if (position >= usage.positional.size()) return std::nullopt;
  const std::string_view expected = usage.positional[position];
  if (expected == "OP") return Words(operation_names().begin(), operation_names().end());
  if (expected == "PATH") return paths_near(site.engine(), word);
  if (expected == "COMMAND") return command_names();
  if (expected.front() < 'a' || expected.front() > 'z') return std::nullopt;
  const std::vector<std::string_view> choices = split(expected, "|");
  return Words(choices.begin(), choices.end());
}

}  // namespace

std::optional<Words> complete(Site& site, std::string_view before, std::string_view word) {
  std::optional<Words> words = possible_words(site, before, word);
  if (words) std::erase_if(*words, [&](const std::string& one) { return !one.starts_with(word); });
  return words;
}

}  // namespace rq
