#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"

namespace rq::kube {

/// The nodes with one value of `label` lie below one vertex of `type`.
struct Level {
  std::string type;
  std::string label;

  bool is_named(std::string_view name) const { return type == name || label == name; }
};

/// From the words of --topology, widest first. Each is TYPE=LABEL, or a label whose last part is
/// the type, or that last part alone. `labels` are all that nodes have. Throws if one is unknown.
std::vector<Level> resolve_levels(std::span<const std::string> words,
                                  std::span<const std::string_view> labels);

/// The root keeps them as a property, so that parts and saved copies of the graph have them too.
void record_levels(Graph& graph, std::span<const Level> levels);
/// Those recorded, and then `node`.
std::vector<Level> levels_of(const Graph& graph);
/// Throws unless one of those has this type or label.
void check_level(const Graph& graph, std::string_view name);

}  // namespace rq::kube
