#pragma once

#include <map>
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
struct PodsToPlace {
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

/// It books nothing, and the engine must not change meanwhile.
class GangRequest {
 public:
  /// Throws if the machine lacks a level or a resource.
  GangRequest(Engine& engine, const PodsToPlace& together);

  /// A node for each pod, in their order. Empty if they do not all fit.
  std::vector<VertexId> find();
  /// After that has failed.
  std::string reason();

 private:
  Engine& engine_;
  /// By the number of a slot's entry: the pods that it stands for.
  std::map<std::uint16_t, std::vector<std::size_t>> pods_by_entry_;
  std::size_t pods_ = 0;
  std::optional<Query> query_;
};

}  // namespace rq::service
