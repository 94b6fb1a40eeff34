#include "formats/graph_shape.hpp"

#include <algorithm>

#include "formats/load_options.hpp"
#include "graph/children.hpp"

namespace rq {
namespace {

/// A depth-first search of one subsystem, which the limit on depth keeps shallow.
class TrailSearch {
 public:
  TrailSearch(const Graph& graph, SubsystemId subsystem)
      : graph_(graph), subsystem_(subsystem), children_(graph, subsystem), levels_(graph.size()) {}

  std::optional<BadTrail> run() && {
    for (const EdgeRun& run : graph_.edges(subsystem_)) measure(run.parent);
    return std::move(fault_);
  }

 private:
  static constexpr std::uint8_t kUnmeasured = 0;
  static constexpr std::uint8_t kOnTrail = 255;
  static_assert(kMaxGraphDepth < kOnTrail);

  /// The number of levels from `v` down. It means nothing once there is a fault.
  int measure(VertexId v) {
    if (fault_) return 0;
    int levels = children_.any(v) ? levels_[v] : 1;
    const bool is_cycle = levels == kOnTrail;
    if (is_cycle || std::ssize(trail_) + std::max(levels, 1) > kMaxGraphDepth) {
      const auto start = is_cycle ? std::ranges::find(trail_, v) : trail_.begin();
      fault_ = BadTrail{subsystem_, {start, trail_.end()}, is_cycle};
      fault_->vertices.push_back(v);
      return 0;
    }
    if (levels != kUnmeasured) return levels;
    levels_[v] = kOnTrail;
    trail_.push_back(v);
    children_.for_each(v, [&](VertexId child) { levels = std::max(levels, measure(child) + 1); });
    trail_.pop_back();
    levels_[v] = static_cast<std::uint8_t>(levels);
    return levels;
  }

  const Graph& graph_;
  SubsystemId subsystem_;
  Children children_;
  std::vector<std::uint8_t> levels_;
  std::vector<VertexId> trail_;
  std::optional<BadTrail> fault_;
};

}  // namespace

std::optional<BadTrail> find_bad_trail(const Graph& graph, SubsystemId s) {
  return TrailSearch(graph, s).run();
}

std::optional<BadTrail> find_bad_trail(const Graph& graph) {
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    if (auto bad = find_bad_trail(graph, s)) return bad;
  }
  return std::nullopt;
}

std::string makes_too_deep() {
  return "makes the machine more than " + std::to_string(kMaxGraphDepth) + " levels deep";
}

std::vector<bool> find_connected(const Graph& graph) {
  std::vector<bool> connected(graph.size());
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    if (graph.root(s) == kNoVertex) continue;
    const Children children(graph, s);
    std::vector<bool> seen(graph.size());
    connected[graph.root(s)] = true;
    for (std::vector<VertexId> pending{graph.root(s)}; !pending.empty();) {
      const VertexId parent = pending.back();
      pending.pop_back();
      children.for_each(parent, [&](VertexId v) {
        if (!seen[v] && children.any(v)) pending.push_back(v);
        seen[v] = connected[v] = true;
      });
    }
  }
  return connected;
}

}  // namespace rq
