// Admits a node by the properties that it has, as JobDemand::features lists them; or by its name.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.hpp"
#include "base/split.hpp"
#include "request/filter.hpp"

namespace rq {

class FeatureFilter final : public NodeFilter {
 public:
  explicit FeatureFilter(std::string_view features)
      : NodeFilter(fmt::format("features:{}:{}", features.size(), features)) {
    for (const std::string_view choice : split(features, "|")) {
      const std::vector<std::string_view> names = split(choice, "&");
      choices_.emplace_back(names.begin(), names.end());
    }
  }

  bool admits(const Graph& graph, VertexId node) const override {
    const auto is_there = [&](const std::string& name) {
      return graph.properties(node).contains(name);
    };
    return std::ranges::any_of(choices_,
                               [&](const auto& all) { return std::ranges::all_of(all, is_there); });
  }
  std::string reason(const Graph&, VertexId) const override { return "without its features"; }
  bool depends_on(std::string_view property) const override {
    return std::ranges::any_of(
        choices_, [&](const auto& all) { return std::ranges::count(all, property) > 0; });
  }

 private:
  std::vector<std::vector<std::string>> choices_;
};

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
