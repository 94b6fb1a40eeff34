// Admits the nodes at, above or below one vertex. It goes by the path, which stays true when the
// graph grows or shrinks.
#pragma once

#include "request/filter.hpp"

namespace rq {

class SubtreeFilter final : public NodeFilter {
 public:
  SubtreeFilter(SubsystemId subsystem, const std::string& path)
      : NodeFilter("subtree:" + path), subsystem_(subsystem), path_(path + '/') {}

  bool admits(const Graph& graph, VertexId node) const override {
    const std::string path = graph.path(subsystem_, node) + '/';
    return path.starts_with(path_) || path_.starts_with(path);
  }
  std::string reason(const Graph&, VertexId) const override { return "outside " + path_; }
  bool depends_on(std::string_view) const override { return false; }

 private:
  SubsystemId subsystem_;
  std::string path_;
};

}  // namespace rq
