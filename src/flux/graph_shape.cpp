// Finds cycles, excess depth and unconnected vertices by depth-first search, and shared paths.
#include <set>
#include <utility>

#include "flux/loading.hpp"
#include "graph/paths.hpp"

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

/// The parents that may have two children of one name; few others if `edges` are in their order.
/// It takes a step for each run of like children, and makes no names: those of one stem differ if
/// their ids rise, and those of two stems differ unless only the digits that end the stems do.
std::set<VertexId> parents_with_name_clashes(const Graph& graph, std::span<const EdgeRun> edges,
                                             std::size_t most) {
  struct Latest {
    VertexId parent = 0;
    const Kind* kind = nullptr;
    std::int64_t id = 0;
  };
  std::unordered_map<std::string_view, Latest> by_prefix;
  std::vector<Latest*> by_kind;
  for (const Kind& kind : graph.kinds()) {
    const std::string_view stem = kind.stem;
    by_kind.push_back(&by_prefix[stem.substr(0, stem.find_last_not_of("-0123456789") + 1)]);
  }
  std::set<VertexId> parents;
  for (const auto& [parent, first, size] : edges) {
    for (VertexId v = first, count = 0; v < first + size && parents.size() < most; v += count) {
      count = size == 1 ? 1 : std::min(graph.alike_from(v), first + size - v);
      const KindId k = graph.kind_id(v);
      const Latest now{parent, &graph.kinds()[k], graph.id(v)};
      const Latest last = std::exchange(*by_kind[k], {parent, now.kind, now.id + (count - 1)});
      const bool is_new = last.kind == nullptr || parent > last.parent ||
                          (parent == last.parent && now.id > last.id && now.kind->numbered &&
                           last.kind->numbered && now.kind->stem == last.kind->stem);
      if (!is_new || (count > 1 && !now.kind->numbered)) parents.insert(parent);
    }
  }
  return parents;
}

std::optional<std::string> find_shared_path(const Graph& graph, SubsystemId s, VertexId first) {
  // Most readers make edges in the order of their parents, and then one pass clears them all.
  if (!parents_with_name_clashes(graph, graph.edges(s), 1).empty()) {
    std::vector<EdgeRun> edges(graph.edges(s).begin(), graph.edges(s).end());
    std::ranges::stable_sort(edges, {}, &EdgeRun::parent);
    for (const VertexId parent : parents_with_name_clashes(graph, edges, graph.size())) {
      std::unordered_set<std::string> names;
      auto run = std::ranges::lower_bound(edges, parent, {}, &EdgeRun::parent);
      for (; run != edges.end() && run->parent == parent; ++run) {
        for (VertexId v = run->first_child; v < run->first_child + run->count; ++v) {
          if (!graph.name_gives_path(s, parent, v)) continue;
          if (!names.insert(graph.name(v)).second && v >= first) return graph.path(s, v);
        }
      }
    }
  }
  if (graph.given_paths(s).empty()) return std::nullopt;
  PathIndex paths(graph);
  for (const auto& [v, path] : graph.given_paths(s)) {
    const std::vector<VertexId> found = paths.find(s, path);
    if (found.size() > 1 && found.back() >= first) return path;
  }
  return std::nullopt;
}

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

void warn_of_shared_path(const Graph& graph, VertexId first, const std::string& file,
                         Warnings& warnings) {
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    const std::optional<std::string> path = find_shared_path(graph, s, first);
    if (!path) continue;
    const std::string cause = "more than one vertex has the path " + *path;
    return warnings.push_back(Error::located(file, 0, cause + ", so it does not tell them apart"));
  }
}

}  // namespace rq
