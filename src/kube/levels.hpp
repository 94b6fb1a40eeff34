// The levels of a cluster, such as zones and racks, which labels of its nodes define.
#pragma once

#include <optional>
#include <span>

#include "graph/graph.hpp"

namespace rq::kube {

inline constexpr std::string_view kHostnameLabel = "kubernetes.io/hostname";

/// The nodes with one value of `label` lie below one vertex of `type`.
struct Level {
  std::string type;
  std::string label;
};

/// The index of the level with this type or label.
std::optional<std::size_t> depth_of(std::string_view name, std::span<const Level> levels);

/// From the words of --topology, widest first. Each is TYPE=LABEL, or a label whose last part is
/// the type, or that last part alone. `labels` are all that nodes have. Throws if one is unknown.
std::vector<Level> resolve_levels(std::span<const std::string> words,
                                  std::span<const std::string_view> labels);

/// The label that a word of --topology stands for, among those that nodes have. Throws if there
/// is no one such.
std::string_view find_label(std::string_view word, std::span<const std::string_view> labels);

/// The root keeps them as a property, so that parts and saved copies of the graph have them too.
void record_levels(Graph& graph, std::span<const Level> levels);
/// Those that the graph was made with, and then `node`.
std::vector<Level> levels_of(const Graph& graph);
/// Throws unless one of those has this type or label.
void check_level(const Graph& graph, std::string_view name);

}  // namespace rq::kube
