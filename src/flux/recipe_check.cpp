// Checks a recipe's shape and counts what it will make, by depth-first search with Boost.Graph.
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <set>

#include "flux/grug.hpp"
#include "flux/loading.hpp"

namespace rq {
namespace {

/// Each subsystem costs memory for every vertex of the machine.
constexpr std::size_t kMaxSubsystems = 64;

/// The edges along which expansion descends.
using Descents = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS,
                                       boost::no_property, const RecipeEdge*>;

/// Refuses cycles, and sums up what lies below each vertex as the search leaves it.
struct DescentVisitor : boost::default_dfs_visitor {
  const Recipe& recipe;
  RecipeOutline& outline;
  std::vector<int>& levels;

  void back_edge(Descents::edge_descriptor edge, const Descents& descents) const {
    throw Error(recipe.about(*descents[edge], "closes a cycle"));
  }

  void finish_vertex(std::size_t v, const Descents& /*descents*/) const {
    RecipeOutline::Vertex& vertex = outline.vertices[v];
    for (const std::size_t e : vertex.edges) {
      const RecipeEdge& edge = recipe.edges[e];
      if (!outline.descends(edge)) continue;
      levels[v] = std::max(levels[v], levels[edge.target] + 1);
      if (levels[v] > kMaxGraphDepth) throw Error(recipe.about(edge, makes_too_deep()));
      if (edge.method != Method::kMultiply) continue;
      const Amount each = saturating_add(outline.vertices[edge.target].descendants, 1);
      vertex.descendants =
          saturating_add(vertex.descendants, saturating_multiply(edge.multi_scale, each));
    }
  }
};

RecipeOutline outline_of(const Recipe& recipe) {
  RecipeOutline outline;
  outline.vertices.resize(recipe.vertices.size());
  for (std::size_t v = 0; v < recipe.vertices.size(); ++v) {
    outline.vertices[v].is_made = recipe.vertices[v].root;
    if (recipe.vertices[v].root) outline.roots.push_back(v);
  }
  // Other subsystems link to what containment makes, wherever an editor has put their roots.
  std::stable_partition(outline.roots.begin(), outline.roots.end(), [&](std::size_t v) {
    return recipe.vertices[v].subsystem == "containment";
  });
  for (std::size_t e = 0; e < recipe.edges.size(); ++e) {
    const RecipeEdge& edge = recipe.edges[e];
    outline.vertices[edge.source].edges.push_back(e);
    outline.vertices[edge.target].is_made |= edge.method == Method::kMultiply;
  }
  return outline;
}

void limit_subsystems(const Recipe& recipe) {
  std::set<std::string_view> names;
  const auto count = [&](const auto& part) {
    names.insert(part.subsystem);
    if (names.size() <= kMaxSubsystems) return;
    throw Error(recipe.about(
        part, "exceeds the limit of " + std::to_string(kMaxSubsystems) + " subsystems"));
  };
  std::ranges::for_each(recipe.vertices, count);
  std::ranges::for_each(recipe.edges, count);
}

}  // namespace

RecipeOutline check_recipe(const Recipe& recipe, Warnings& warnings) {
  RecipeOutline outline = outline_of(recipe);
  if (outline.roots.empty()) {
    throw Error(recipe.file, 0,
                recipe.vertices.empty() ? "the recipe has no vertices"
                                        : "no vertex is a root; set 'root' to 1 on the top one");
  }
  limit_subsystems(recipe);

  const std::size_t size = recipe.vertices.size();
  Descents descents(size);
  for (const RecipeEdge& edge : recipe.edges) {
    if (outline.descends(edge)) boost::add_edge(edge.source, edge.target, &edge, descents);
  }
  std::vector<int> levels(size, 1);
  std::vector<boost::default_color_type> colors(size, boost::white_color);
  const auto search_from = [&](std::size_t v) {
    if (colors[v] != boost::white_color) return;
    boost::depth_first_visit(descents, v, DescentVisitor{{}, recipe, outline, levels},
                             colors.data());
  };
  std::ranges::for_each(outline.roots, search_from);
  for (std::size_t v = 0; v < size; ++v) {
    if (colors[v] != boost::white_color) continue;
    warnings.push_back(recipe.about(recipe.vertices[v], "is left out: no root reaches it"));
  }
  for (std::size_t v = 0; v < size; ++v) search_from(v);
  return outline;
}

}  // namespace rq
