#include "kube/volcano/hyper_nodes.hpp"

#include <fmt/core.h>

#include <regex>
#include <unordered_map>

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

void join(const Named*& parent, const Named& hyper_node, const std::string& member) {
  if (parent != nullptr && parent != &hyper_node) {
    hyper_node.second.origin.fail(fmt::format("{} is a member of the HyperNode {} too",
                                              quote_briefly(member), quote_briefly(parent->first)));
  }
  parent = &hyper_node;
}

std::string label_of(Amount tier) { return fmt::format("topology.volcano.sh/tier{}", tier); }

}  // namespace

std::vector<std::string> label_with_tiers(const ByName<HyperNode>& hyper_nodes,
                                          std::span<Node> nodes) {
  std::vector<const Named*> above_node(nodes.size());
  ByName<const Named*> above;
  std::map<Amount, std::string> tier_names;
  std::unordered_map<std::string_view, std::size_t> by_name;
  for (std::size_t i = 0; i < nodes.size(); ++i) by_name[nodes[i].name] = i;
  for (const Named& named : hyper_nodes) {
    const HyperNode& own = named.second;
    if (own.tier < 1 || own.tier > kHighestTier) {
      own.origin.fail(fmt::format("its tier must be from 1 to {}", kHighestTier));
    }
    if (tier_names[own.tier].empty()) tier_names[own.tier] = own.tier_name;
    for (const HyperNode::Member& member : own.members) {
      const MemberTest test(member);
      if (!member.is_node) {
        for (const auto& [name, other] : hyper_nodes) {
          if (!test.selects(name, {})) continue;
          if (other.tier >= own.tier) {
            member.origin.fail("its member " + quote_briefly(name) + " is of no lower tier");
          }
          join(above[name], named, name);
        }
      } else if (member.name.empty()) {
        for (std::size_t i = 0; i < nodes.size(); ++i) {
          if (!test.selects(nodes[i].name, nodes[i].properties)) continue;
          join(above_node[i], named, nodes[i].name);
        }
      } else if (const auto node = by_name.find(member.name); node != by_name.end()) {
        join(above_node[node->second], named, member.name);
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
