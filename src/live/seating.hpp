#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/engine.hpp"
#include "live/pod.hpp"

namespace rq::service {

/// Some of a graph's nodes.
class NodeSet {
 public:
  void insert(VertexId node) {
    if (bits_.size() <= node / 8) bits_.resize(node / 8 + 1);
    bits_[node / 8] |= 1 << node % 8;
  }
  bool contains(VertexId node) const {
    return node / 8 < bits_.size() && (bits_[node / 8] >> node % 8 & 1) != 0;
  }
  /// Equal for sets that are.
  const std::string& key() const { return bits_; }

 private:
  std::string bits_;
};

/// Pods to be placed together.
struct Party {
  struct Member {
    std::string_view name;
    const PodShape* shape;
  };
  std::vector<Member> pods;
  /// If not null, the only nodes for the first pod.
  const NodeSet* offered = nullptr;
  /// The types or labels of levels. All must lie within one vertex of the narrowest.
  std::vector<std::string_view> levels = {};
  /// A node that this vertex must contain, or kNoVertex.
  VertexId anchor = kNoVertex;
};

/// Finds a node for each pod of a party. It books nothing, and the engine must not change
/// meanwhile.
class Seating {
 public:
  /// Throws if the machine lacks a level or a resource.
  Seating(Engine& engine, const Party& party);

  /// In the order of the pods. Empty if they do not all fit.
  std::vector<VertexId> find();
  /// After that has failed.
  std::string reason();

  /// Pods that are alike.
  struct Group {
    const PodShape* shape;
    const NodeSet* offered;
    /// For messages: the first in the alphabet, so that it is the same whichever of them asks.
    std::string_view name;
    /// Their places in the party.
    std::vector<std::size_t> pods;
    std::shared_ptr<const NodeFilter> rules = {};
  };
  /// For each group, a node for each of its pods.
  using Seats = std::vector<std::vector<VertexId>>;

 private:
  void confine_to(VertexId domain);
  std::optional<Seats> seat_in_turn();

  Engine& engine_;
  std::vector<Group> groups_;
  /// kNone if they may lie anywhere.
  TypeId level_ = kNone;
  std::optional<Query> query_;
  bool gave_up_ = false;
};

/// A placement has only the sum that it takes of each pool. This finds pods that add up to those
/// sums, or gives up.
std::optional<Seating::Seats> unpick(const Tree& tree, const Placement& placement,
                                     std::span<const Seating::Group> groups);

}  // namespace rq::service
