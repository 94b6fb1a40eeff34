#include "kube/levels.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "kube/resources.hpp"

namespace rq::kube {
namespace {

constexpr std::string_view kLevelsProperty = "topology";
constexpr std::size_t kMaxLevels = 16;

std::string_view last_part(std::string_view label) { return label.substr(label.rfind('/') + 1); }

void check_type(const Level& level, std::span<const Level> earlier) {
  constexpr std::string_view kTaken[] = {"",    "cluster", "node",     "storage_node", "core",
                                         "gpu", "slot",    "xor_slot", kPodsType};
  const bool is_taken = std::ranges::find(kTaken, level.type) != std::end(kTaken) ||
                        is_requestable(level.type) ||
                        level.type.find_first_of(",=") != std::string::npos ||
                        std::ranges::find(earlier, level.type, &Level::type) != earlier.end();
  if (is_taken) {
    throw Error(fmt::format("--topology: {} cannot name a level; choose a name with NAME={}",
                            quote_briefly(level.type), level.label));
  }
}

}  // namespace

std::string_view find_label(std::string_view word, std::span<const std::string_view> labels) {
  if (std::ranges::find(labels, word) != labels.end()) return word;
  std::vector<std::string_view> alike;
  for (const std::string_view label : labels) {
    if (last_part(label) != word) continue;
    // Older clusters have the same under failure-domain.beta.kubernetes.io.
    if (label.starts_with("topology.kubernetes.io/")) return label;
    alike.push_back(label);
  }
  if (alike.size() == 1) return alike.front();
  if (alike.empty()) {
    throw Error(
        fmt::format("no node has the label {}{}", quote_briefly(word), did_you_mean(word, labels)));
  }
  throw Error(fmt::format("{} could be {} or {}; give the whole label", quote_briefly(word),
                          quote_briefly(alike[0]), quote_briefly(alike[1])));
}

std::vector<Level> resolve_levels(std::span<const std::string> words,
                                  std::span<const std::string_view> labels) {
  if (words.size() > kMaxLevels) {
    throw Error(fmt::format("--topology: there can be at most {} levels", kMaxLevels));
  }
  std::vector<Level> levels;
  for (const std::string_view word : words) {
    const std::size_t equals = word.find('=');
    std::string_view label;
    try {
      label = find_label(word.substr(equals + 1), labels);
    } catch (const Error& error) {
      throw Error(fmt::format("--topology: {}", error.what()));
    }
    // Kueue's topologies end with it, and nodes are a level in any case.
    if (label == kHostnameLabel) continue;
    const std::string_view type = equals == word.npos ? last_part(label) : word.substr(0, equals);
    Level level{std::string(type), std::string(label)};
    check_type(level, levels);
    levels.push_back(std::move(level));
  }
  return levels;
}

void record_levels(Graph& graph, std::span<const Level> levels) {
  std::string text;
  for (const Level& level : levels) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", level.type, level.label);
  }
  if (text.empty()) return;
  graph.set_property(graph.root(kContainment), std::string(kLevelsProperty), std::move(text));
}

std::vector<Level> levels_of(const Graph& graph) {
  std::vector<Level> levels;
  const Properties& properties = graph.properties(graph.root(kContainment));
  if (const auto recorded = properties.find(kLevelsProperty); recorded != properties.end()) {
    for (const std::string_view level : split(recorded->second, ",")) {
      const std::size_t equals = level.find('=');
      levels.push_back(
          {std::string(level.substr(0, equals)), std::string(level.substr(equals + 1))});
    }
  }
  levels.push_back({"node", std::string(kHostnameLabel)});
  return levels;
}

std::optional<std::size_t> depth_of(std::string_view name, std::span<const Level> levels) {
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    if (levels[depth].type == name || levels[depth].label == name) return depth;
  }
  return std::nullopt;
}

void check_level(const Graph& graph, std::string_view name) {
  const std::vector<Level> levels = levels_of(graph);
  if (depth_of(name, levels)) return;
  std::vector<std::string_view> types(levels.size());
  std::ranges::transform(levels, types.begin(), &Level::type);
  throw Error(unknown_choice("level", name, types) + "; --topology makes more");
}

}  // namespace rq::kube
