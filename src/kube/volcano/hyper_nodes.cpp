#include "kube/volcano/hyper_nodes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "kube/label_index.hpp"

namespace rq::kube::volcano {
namespace {

constexpr Amount kHighestTier = 16;
constexpr std::size_t kLongestPattern = 256;

using Named = ByName<HyperNode>::value_type;

class MemberTest {
 public:
  explicit MemberTest(const HyperNode::Member& member) : member_(member) {
    if (member.pattern.size() > kLongestPattern) {
      member.origin.fail(fmt::format("a pattern can have at most {} characters", kLongestPattern));
    }
    try {
      // It then never backtracks, as Go's does not.
      if (!member.pattern.empty()) {
        pattern_.emplace(member.pattern,
                         std::regex::ECMAScript | std::regex_constants::__polynomial);
      }
    } catch (const std::regex_error&) {
      member.origin.fail("the pattern " + quote_briefly(member.pattern) +
                         " is no regular expression that we can read");
    }
  }

  bool selects(const std::string& name, const Properties& labels) const {
    constexpr std::size_t kLongestName = 253;
    if (pattern_) return name.size() <= kLongestName && std::regex_search(name, *pattern_);
    return name == member_.name || member_.labels.matches(labels);
  }

 private:
  const HyperNode::Member& member_;
  std::optional<std::regex> pattern_;
};

/// The entries whose names begin so.
template <class Map>
auto named_from(const Map& map, std::string_view prefix) {
  std::vector<const typename Map::value_type*> entries;
  for (auto at = map.lower_bound(prefix); at != map.end() && at->first.starts_with(prefix); ++at) {
    entries.push_back(&*at);
  }
  return entries;
}

/// Spares trying every member on every node.
class NodeFinder {
 public:
  explicit NodeFinder(std::span<const Node> nodes) : nodes_(nodes) {
    for (std::size_t i = 0; i < nodes.size(); ++i) by_name_[nodes[i].name] = i;
  }

  /// The indices, in order, of at least the nodes that it selects.
  std::vector<std::size_t> candidates(const HyperNode::Member& member) {
    const auto add_all = [&] {
      for (std::size_t i = 0; i < nodes_.size(); ++i) by_labels_.add(nodes_[i].properties, i);
    };
    if (auto found = by_labels_.candidates(member.labels.required(), add_all)) return *found;
    std::vector<std::size_t> indices;
    for (const auto* entry : named_from(by_name_, prefix_of(member))) {
      indices.push_back(entry->second);
    }
    std::ranges::sort(indices);
    return indices;
  }

 private:
  std::span<const Node> nodes_;
  std::map<std::string_view, std::size_t> by_name_;
  ByLabels<std::size_t> by_labels_;
};

void join(const Named*& parent, const Named& hyper_node, const std::string& member) {
  if (parent != nullptr && parent != &hyper_node) {
    hyper_node.second.origin.fail(fmt::format("{} is a member of the HyperNode {} too",
                                              quote_briefly(member), quote_briefly(parent->first)));
  }
  parent = &hyper_node;
}

std::string label_of(Amount tier) { return fmt::format("topology.volcano.sh/tier{}", tier); }

}  // namespace

std::string_view prefix_of(const HyperNode::Member& member) {
  const std::string_view pattern = member.pattern;
  if (pattern.empty()) return member.name;
  if (!pattern.starts_with('^') || pattern.find('|') != std::string_view::npos) return "";
  std::size_t end = std::min(pattern.find_first_of("\\^$.[](){}*+?", 1), pattern.size());
  // A quantifier may take away the character before it.
  if (end > 1 && pattern.find_first_of("{*+?", end) == end) --end;
  return pattern.substr(1, end - 1);
}

std::vector<std::string> label_with_tiers(const ByName<HyperNode>& hyper_nodes,
                                          std::span<Node> nodes) {
  std::vector<const Named*> above_node(nodes.size());
  ByName<const Named*> above;
  std::map<Amount, std::string> tier_names;
  NodeFinder finder(nodes);
  for (const Named& named : hyper_nodes) {
    const HyperNode& own = named.second;
    if (own.tier < 1 || own.tier > kHighestTier) {
      own.origin.fail(fmt::format("its tier must be from 1 to {}", kHighestTier));
    }
    if (tier_names[own.tier].empty()) tier_names[own.tier] = own.tier_name;
    for (const HyperNode::Member& member : own.members) {
      const MemberTest test(member);
      if (!member.is_node) {
        for (const Named* const candidate : named_from(hyper_nodes, prefix_of(member))) {
          const auto& [name, other] = *candidate;
          if (!test.selects(name, {})) continue;
          if (other.tier >= own.tier) {
            member.origin.fail("its member " + quote_briefly(name) + " is of no lower tier");
          }
          join(above[name], named, name);
        }
      } else {
        for (const std::size_t i : finder.candidates(member)) {
          if (!test.selects(nodes[i].name, nodes[i].properties)) continue;
          join(above_node[i], named, nodes[i].name);
        }
      }
    }
  }
  if (std::ranges::count(above_node, nullptr) == std::ssize(nodes)) return {};

  const Amount top = tier_names.rbegin()->first;
  Amount lowest = top;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    // A HyperNode stands for itself at each tier below its parent's.
    for (const Named* at = above_node[i]; at != nullptr; at = above[at->first]) {
      lowest = std::min(lowest, at->second.tier);
      for (Amount tier = at->second.tier; tier <= top; ++tier) {
        nodes[i].properties[label_of(tier)] = at->first;
      }
    }
  }
  std::vector<std::string> levels;
  for (Amount tier = top; tier >= 1; --tier) {
    // Tiers are counted from the nodes, so one that has no HyperNode has each node by itself.
    for (Node& node : nodes.first(tier < lowest ? nodes.size() : 0)) {
      node.properties[label_of(tier)] = node.name;
    }
    levels.push_back(tier_names[tier].empty() ? label_of(tier)
                                              : tier_names[tier] + '=' + label_of(tier));
  }
  return levels;
}

}  // namespace rq::kube::volcano
