// Pairs sources with targets by a hash join on their paths, and refuses cycles.
#include "flux/recipe_links.hpp"

#include "flux/loading.hpp"

namespace rq {
namespace {

std::string closes_cycle(const Graph& graph, VertexId source, VertexId target) {
  return "closes a cycle by putting " + graph.name(target) + " below " +
         (source == target ? "itself" : graph.name(source));
}

/// What must be equal at both ends of a link.
std::string link_key(const Graph& graph, const RecipeEdge& edge, VertexId v, Amount levels_up) {
  if (edge.method != Method::kAssociateByPath) return "";
  const auto subsystem = graph.find_subsystem(edge.path_subsystem);
  std::string path = subsystem ? graph.path(*subsystem, v) : "";
  for (; levels_up > 0 && !path.empty(); --levels_up) path.erase(path.rfind('/'));
  return path;
}

std::uint64_t edge_key(VertexId parent, VertexId child) {
  return std::uint64_t{parent} << 32 | child;
}

std::unordered_set<std::uint64_t> edges_to_type(const Graph& graph, SubsystemId s,
                                                const std::unordered_set<VertexId>& sources,
                                                TypeId type) {
  std::unordered_set<std::uint64_t> keys;
  for (const EdgeRun& run : graph.edges(s)) {
    if (!sources.contains(run.parent)) continue;
    for (VertexId v = run.first_child; v < run.first_child + run.count; ++v) {
      if (graph.type(v) == type) keys.insert(edge_key(run.parent, v));
    }
  }
  return keys;
}

/// A vertex with several parents goes by the path through the last, as in Fluxion. Those already
/// below it keep the paths they have.
void move_paths(Graph& graph, SubsystemId s,
                const std::unordered_map<VertexId, VertexId>& last_parents) {
  if (last_parents.empty()) return;
  std::vector<std::pair<VertexId, std::string>> paths;
  for (const EdgeRun& run : graph.edges(s)) {
    if (!last_parents.contains(run.parent)) continue;
    for (VertexId v = run.first_child; v < run.first_child + run.count; ++v) {
      paths.emplace_back(v, graph.path(s, v));
    }
  }
  for (const auto& [v, parent] : last_parents) {
    paths.emplace_back(v, graph.path(s, parent) + "/" + graph.name(v));
  }
  for (auto& [v, path] : paths) graph.set_path(s, v, std::move(path));
}

/// Blames the latest association that can have made a step of the trail.
Error blame(const Recipe& recipe, std::span<const RecipeEdge* const> associations,
            const Graph& graph, const BadTrail& trail) {
  const auto has_type = [&](VertexId v, std::size_t pattern) {
    return graph.type_name(graph.type(v)) == recipe.vertices[pattern].type;
  };
  for (std::size_t i = associations.size(); i-- > 0;) {
    const RecipeEdge& edge = *associations[i];
    if (edge.subsystem != graph.subsystem_name(trail.subsystem)) continue;
    const auto step = std::ranges::adjacent_find(trail.vertices, [&](VertexId from, VertexId to) {
      return has_type(from, edge.source) && has_type(to, edge.target);
    });
    if (step == trail.vertices.end()) continue;
    return Error(recipe.about(
        edge, trail.is_cycle ? closes_cycle(graph, step[0], step[1]) : makes_too_deep()));
  }
  return {recipe.file, 0,
          "an association " + (trail.is_cycle ? "closes a cycle" : makes_too_deep())};
}

}  // namespace

Links::Links(const Graph& graph, const RecipeEdge& edge, std::span<const VertexId> sources,
             std::span<const VertexId> targets)
    : edge_(edge) {
  std::unordered_map<std::string, std::size_t> group_of;
  for (const VertexId v : targets) {
    const auto [found, is_new] =
        group_of.try_emplace(link_key(graph, edge, v, edge.target_levels_up), groups_.size());
    if (is_new) groups_.emplace_back();
    groups_[found->second].push_back(v);
  }
  for (const VertexId v : sources) {
    const auto found = group_of.find(link_key(graph, edge, v, edge.source_levels_up));
    if (found == group_of.end()) continue;
    sources_.push_back({v, found->second});
    count_ += std::ssize(groups_[found->second]);
  }
}

void Links::make(const Recipe& recipe, Graph& graph) const {
  const SubsystemId s = graph.add_subsystem(edge_.subsystem);
  std::unordered_set<VertexId> unlinked_sources;
  for (const Source& source : sources_) unlinked_sources.insert(source.vertex);
  const auto existing =
      edges_to_type(graph, s, unlinked_sources, graph.type(groups_.front().front()));
  std::unordered_map<VertexId, VertexId> last_parents;
  std::vector<VertexId> lineage;
  for (const Source& source : sources_) {
    if (unlinked_sources.erase(source.vertex) == 0) continue;
    lineage.clear();
    for (VertexId v = source.vertex; v != kNoVertex; v = graph.parent(s, v)) {
      lineage.push_back(v);
      if (std::ssize(lineage) >= kMaxGraphDepth) throw Error(recipe.about(edge_, makes_too_deep()));
    }
    for (const VertexId target : groups_[source.group]) {
      if (std::ranges::find(lineage, target) != lineage.end()) {
        throw Error(recipe.about(edge_, closes_cycle(graph, source.vertex, target)));
      }
      if (target == graph.root(s)) {
        throw Error(recipe.about(edge_, "puts the root of '" + edge_.subsystem + "' below " +
                                            graph.name(source.vertex)));
      }
      if (graph.parent(s, target) != kNoVertex) {
        if (existing.contains(edge_key(source.vertex, target))) continue;
        last_parents[target] = source.vertex;
      }
      graph.add_edges(s, source.vertex, target);
    }
  }
  move_paths(graph, s, last_parents);
}

std::vector<VertexId> Links::targets() const {
  std::vector<VertexId> all;
  all.reserve(count_);
  for (const Source& source : sources_) {
    all.insert(all.end(), groups_[source.group].begin(), groups_[source.group].end());
  }
  return all;
}

void check_links(const Recipe& recipe, std::span<const RecipeEdge* const> associations,
                 const Graph& graph) {
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    const std::string& name = graph.subsystem_name(s);
    if (std::ranges::count(associations, name, &RecipeEdge::subsystem) == 0) continue;
    if (const auto bad = find_bad_trail(graph, s)) throw blame(recipe, associations, graph, *bad);
  }
}

}  // namespace rq
