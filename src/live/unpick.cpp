#include <algorithm>
#include <map>

#include "live/seating.hpp"

namespace rq::service {
namespace {

class Unpicker {
 public:
  Unpicker(const Tree& tree, const Placement& placement, std::span<const Seating::Group> groups)
      : graph_(tree.graph()), groups_(groups), seats_(groups.size()) {
    std::map<VertexId, std::vector<Amount>> by_node;
    for_each_amount(tree, placement, [&](BranchId node, TypeId type, Amount units) {
      by_node.try_emplace(tree.branch(node).vertex, graph_.type_count()).first->second[type] +=
          units;
    });
    for (auto& [node, units] : by_node) nodes_.push_back({node, std::move(units)});
    for (const Seating::Group& group : groups) {
      std::vector<Need>& needs = needs_.emplace_back();
      for (const kube::Units& units : group.shape->request) {
        needs.push_back({*graph_.find_type(units.type), units.amount});
      }
    }
  }

  std::optional<Seating::Seats> solve() {
    if (!fill(0, 0, 0)) return std::nullopt;
    return std::move(seats_);
  }

 private:
  static constexpr int kMaxSteps = 500'000;
  static constexpr int kMaxDepth = 10'000;

  struct Node {
    VertexId vertex;
    /// By type: what no pod accounts for yet.
    std::vector<Amount> left;
  };
  struct Need {
    TypeId type;
    Amount units;
  };

  /// Accounts for the rest of this node with the groups from `first` on, and for all later nodes.
  bool fill(std::size_t n, std::size_t first, int depth) {
    if (std::ranges::all_of(nodes_[n].left, std::logical_not())) {
      if (++n == nodes_.size()) return true;
      first = 0;
    }
    for (std::size_t g = first; g < groups_.size() && depth < kMaxDepth; ++g) {
      if (++steps_ > kMaxSteps) return false;
      for (Amount pods = most_of(g, nodes_[n]); pods > 0; --pods) {
        take(g, nodes_[n], pods);
        if (fill(n, g + 1, depth + 1)) return true;
        take(g, nodes_[n], -pods);
      }
    }
    return false;
  }

  Amount most_of(std::size_t g, const Node& node) const {
    Amount most = std::ssize(groups_[g].pods) - std::ssize(seats_[g]);
    for (const Need& need : needs_[g]) most = std::min(most, node.left[need.type] / need.units);
    return most > 0 && groups_[g].rules->admits(graph_, node.vertex) ? most : 0;
  }

  void take(std::size_t g, Node& node, Amount pods) {
    for (const Need& need : needs_[g]) node.left[need.type] -= pods * need.units;
    seats_[g].resize(std::ssize(seats_[g]) + pods, node.vertex);
  }

  const Graph& graph_;
  std::span<const Seating::Group> groups_;
  std::vector<std::vector<Need>> needs_;
  std::vector<Node> nodes_;
  Seating::Seats seats_;
  int steps_ = 0;
};

}  // namespace

std::optional<Seating::Seats> unpick(const Tree& tree, const Placement& placement,
                                     std::span<const Seating::Group> groups) {
  return Unpicker(tree, placement, groups).solve();
}

}  // namespace rq::service
