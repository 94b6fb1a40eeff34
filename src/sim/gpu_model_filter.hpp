// Admits a node that has one of some gpu models as the value of `model`, or as a property's name.
#pragma once

#include <fmt/core.h>

#include "base/split.hpp"
#include "sim/trace.hpp"

namespace rq {

class GpuModelFilter final : public NodeFilter {
 public:
  explicit GpuModelFilter(std::string_view models)
      : NodeFilter(fmt::format("models:{}:{}", models.size(), models)) {
    for (const std::string_view model : split(models, "|")) models_.emplace_back(model);
  }

  bool admits(const Graph& graph, VertexId node) const override {
    const Properties& properties = graph.properties(node);
    const auto stated = properties.find(kGpuModelProperty);
    return std::ranges::any_of(models_, [&](const std::string& model) {
      return properties.contains(model) || (stated != properties.end() && stated->second == model);
    });
  }
  std::string reason(const Graph&, VertexId) const override { return "of another gpu model"; }
  bool depends_on(std::string_view property) const override {
    return property == kGpuModelProperty || std::ranges::count(models_, property) > 0;
  }

 private:
  std::vector<std::string> models_;
};

}  // namespace rq
