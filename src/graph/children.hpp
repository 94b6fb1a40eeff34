#pragma once

#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace rq {

/// Each vertex's children in one subsystem, as the graph was when this was made.
class Children {
 public:
  Children(const Graph& graph, SubsystemId subsystem);

  bool any(VertexId parent) const { return parent < is_parent_.size() && is_parent_[parent]; }
  /// In the order in which the edges were made.
  std::span<const EdgeRun> of(VertexId parent) const;

  template <typename Visit>
  void for_each(VertexId parent, Visit visit) const {
    for (const EdgeRun& run : of(parent)) {
      for (VertexId v = run.first_child; v < run.first_child + run.count; ++v) visit(v);
    }
  }

 private:
  std::vector<EdgeRun> by_parent_;
  std::vector<bool> is_parent_;
};

}  // namespace rq
