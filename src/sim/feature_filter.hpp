// Admits a node by the properties that it has, as JobDemand::features lists them.
#pragma once

#include <fmt/core.h>

#include <algorithm>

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

}  // namespace rq
