// Admits no node, for a pod that is known beforehand to fit none.
#pragma once

#include "request/filter.hpp"

namespace rq::kube {

class VetoFilter final : public NodeFilter {
 public:
  explicit VetoFilter(const std::string& reason) : NodeFilter(reason) {}

  bool admits(const Graph&, VertexId) const override { return false; }
  std::string reason(const Graph&, VertexId) const override { return key(); }
  bool depends_on(std::string_view) const override { return false; }
};

}  // namespace rq::kube
