#include "engine/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "base/split.hpp"

namespace rq {
namespace {

constexpr std::pair<std::string_view, std::string_view> kAbbreviations[] = {
    {"c", "containment"}, {"ib", "ibnet"}, {"ibb", "ibnetbw"},
    {"pfs1b", "pfs1bw"},  {"p", "power"},  {"v", "virtual1"},
};

/// The last abbreviation of a name such as "C+PA" ends in A, for "aware".
std::string_view spelled_out(std::string_view word) {
  const std::string lower = lower_case(word);
  for (const auto& [letters, subsystem] : kAbbreviations) {
    if (lower == letters || lower == std::string(letters) + 'a') return subsystem;
  }
  return word;
}

}  // namespace

bool is_flexible(const Settings& settings) {
  constexpr std::string_view kTraversers[] = {"simple", "flexible"};
  return kTraversers[check_choice("traverser policy", settings.traverser, kTraversers)] ==
         "flexible";
}

std::vector<SubsystemId> find_subsystems(const Settings& settings, const Graph& graph) {
  std::vector<SubsystemId> rooted;
  std::vector<std::string_view> names;
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    if (graph.root(s) == kNoVertex) continue;
    rooted.push_back(s);
    names.push_back(graph.subsystem_name(s));
  }
  if (rooted.empty()) throw Error("the graph has no root");
  if (lower_case(settings.subsystems) == "all") return rooted;

  std::vector<SubsystemId> found;
  for (const std::string_view word : split(settings.subsystems, "+")) {
    const std::string_view name = graph.find_subsystem(word) ? word : spelled_out(word);
    const auto known = std::ranges::find(names, name);
    if (known == names.end()) {
      throw Error("--match-subsystems: " + unknown_choice("subsystem", name, names));
    }
    const SubsystemId s = rooted[known - names.begin()];
    if (std::ranges::find(found, s) == found.end()) found.push_back(s);
  }
  if (found.empty()) throw Error("--match-subsystems: no subsystem is named");
  return found;
}

void check_divisible(const Settings& settings, const Graph& graph) {
  for (const std::string& name : settings.divisible) {
    std::vector<std::string_view> present;
    for (const Kind& kind : graph.kinds()) {
      const std::string_view type = graph.type_name(kind.type);
      if (std::ranges::find(present, type) == present.end()) present.push_back(type);
    }
    if (std::ranges::find(present, name) == present.end()) {
      throw Error("--divisible: " + unknown_choice("type", name, present));
    }
  }
}

Graph& make_divisible(const Settings& settings, Graph& graph) {
  for (const std::string& name : settings.divisible) {
    if (const auto type = graph.find_type(name)) graph.make_divisible(*type);
  }
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    for (const EdgeRun& run : graph.edges(s)) {
      if (!graph.kind(run.parent).divisible) continue;
      throw Error(
          fmt::format("{} has children, so it cannot be divisible", graph.path(s, run.parent)));
    }
  }
  return graph;
}

}  // namespace rq
