// Admits a node by its name.
#pragma once

#include <fmt/core.h>

#include "base/hostlist.hpp"
#include "request/filter.hpp"

namespace rq {

class HostFilter final : public NodeFilter {
 public:
  /// Throws if it is no hostlist.
  explicit HostFilter(std::string_view hosts)
      : NodeFilter(fmt::format("hosts:{}:{}", hosts.size(), hosts)),
        hosts_(Hostlist::parse(hosts)) {}

  bool admits(const Graph& graph, VertexId node) const override {
    return hosts_.contains(graph.name(node));
  }
  std::string reason(const Graph&, VertexId) const override { return "not among its own"; }
  bool depends_on(std::string_view) const override { return false; }

 private:
  Hostlist hosts_;
};

}  // namespace rq
