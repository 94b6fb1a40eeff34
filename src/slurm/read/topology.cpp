// topology.conf: switches over nodes, and over other switches.
#include <fmt/core.h>

#include "base/spelling.hpp"
#include "slurm/read/config_reader.hpp"

namespace rq::slurm {
namespace {

constexpr std::size_t kMaxSwitches = 4000;
constexpr int kMaxSwitchLevels = 30;
constexpr std::size_t kMaxLinks = 200'000;
/// With a node counted once for each switch that it lies under.
constexpr std::size_t kMaxNodesUnderSwitches = 20'000'000;

using Links = std::vector<std::vector<std::size_t>>;

/// Gives each switch its level and the nodes below it, from the leaves up.
void gather_nodes(std::span<const Record> records, const Links& children,
                  std::vector<Switch>& switches) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t s = 0; s < switches.size(); ++s) {
      for (const std::size_t child : children[s]) {
        const Switch& below = switches[child];
        if (below.level < switches[s].level && below.nodes.is_subset_of(switches[s].nodes)) {
          continue;
        }
        switches[s].level = std::max(switches[s].level, below.level + 1);
        switches[s].nodes |= below.nodes;
        has_changed = true;
      }
      if (switches[s].level > kMaxSwitchLevels) {
        records[s].fail("Switches", fmt::format("the switches form a loop, or over {} levels",
                                                kMaxSwitchLevels));
      }
    }
  }
}

/// By breadth-first search.
std::vector<std::int16_t> distances_from(std::size_t start, const Links& neighbours) {
  std::vector<std::int16_t> distances(neighbours.size(), -1);
  std::vector<std::size_t> reached = {start};
  distances[start] = 0;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const std::size_t next : neighbours[reached[i]]) {
      if (distances[next] >= 0) continue;
      distances[next] = static_cast<std::int16_t>(distances[reached[i]] + 1);
      reached.push_back(next);
    }
  }
  return distances;
}

}  // namespace

void read_topology(const Input& input, Config& config, Warnings& warnings) {
  const std::vector<Record> records = read_conf_records(input);
  std::vector<Switch>& switches = config.switches;
  std::map<std::string, std::size_t> numbers;
  for (const Record& record : records) {
    const std::string& name = record.head().value;
    if (!record.head().is("SwitchName")) record.fail("", "expected SwitchName");
    if (record.has("Nodes") == record.has("Switches")) {
      record.fail("", "a switch has either Nodes or Switches");
    }
    if (!numbers.emplace(name, switches.size()).second) {
      record.fail("", "there is already a switch named " + quote_briefly(name));
    }
    if (switches.size() == kMaxSwitches) {
      record.fail("", fmt::format("a tree may have at most {} switches", kMaxSwitches));
    }
    switches.push_back({.name = name, .nodes = config.no_nodes(), .parent = switches.size()});
  }

  Links children(switches.size());
  Links neighbours(switches.size());
  std::size_t links = 0;
  for (std::size_t s = 0; s < switches.size(); ++s) {
    std::vector<std::string> names;
    records[s].read("Nodes", names, expand_hosts);
    // Slurm passes over the nodes that it does not have.
    for (const std::string& name : std::exchange(names, {})) {
      if (const auto node = config.find_node(name)) switches[s].nodes.set(*node);
    }
    records[s].read("Switches", names, expand_hosts);
    links += names.size();
    if (links > kMaxLinks) {
      records[s].fail("",
                      fmt::format("a tree may have at most {} links between switches", kMaxLinks));
    }
    for (const std::string& name : names) {
      if (!numbers.contains(name)) records[s].fail("", "there is no switch " + quote_briefly(name));
      const std::size_t child = numbers.at(name);
      switches[child].parent = s;
      children[s].push_back(child);
      neighbours[s].push_back(child);
      neighbours[child].push_back(s);
    }
  }
  gather_nodes(records, children, switches);

  NodeSet unreached = ~config.no_nodes();
  std::size_t nodes_under = 0;
  for (std::size_t s = 0; s < switches.size(); ++s) {
    nodes_under += switches[s].nodes.count();
    if (nodes_under > kMaxNodesUnderSwitches) {
      records[s].fail(
          "", fmt::format("the nodes under each switch may add up to {}", kMaxNodesUnderSwitches));
    }
    switches[s].distances = distances_from(s, neighbours);
    for_each_node(switches[s].nodes, [&](std::size_t n) { config.nodes[n].switches.push_back(s); });
    unreached -= switches[s].nodes;
  }
  if (unreached.none() || switches.empty()) return;
  warnings.push_back(
      Error::located(input.name, 0,
                     "these nodes are under no switch, so Slurm gives them no job: " +
                         hosts_text(config.names_of(unreached))));
}

}  // namespace rq::slurm
