// Finds vertices by path. A parent's children are indexed when a path first goes through it.
#pragma once

#include <algorithm>

#include "graph/children.hpp"

namespace rq {

/// The graph must outlive this, with its vertices and edges unchanged.
class PathIndex {
 public:
  explicit PathIndex(const Graph& graph);

  /// Siblings may share a name, so there can be several. In order of creation.
  std::vector<VertexId> find(SubsystemId subsystem, std::string_view path);
  /// The same in any subsystem.
  std::vector<VertexId> find(std::string_view path);

  const Children& children(SubsystemId subsystem) const { return subsystems_[subsystem].children; }

 private:
  struct ByName {
    std::unordered_multimap<std::string, VertexId> vertices;
    std::size_t longest = 0;

    void add(std::string name, VertexId v) {
      longest = std::max(longest, name.size());
      vertices.emplace(std::move(name), v);
    }
  };
  struct Subsystem {
    Children children;
    /// The root, and the vertices whose paths do not follow from their parents'.
    ByName by_whole_path = {};
    std::unordered_map<VertexId, ByName> by_parent = {};
  };

  void find_below(SubsystemId subsystem, const ByName& names, std::string_view path,
                  std::vector<VertexId>& found);
  const ByName& named_children(SubsystemId subsystem, VertexId parent);

  const Graph& graph_;
  std::vector<Subsystem> subsystems_;
};

}  // namespace rq
