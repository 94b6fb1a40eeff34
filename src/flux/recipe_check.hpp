#pragma once

#include <vector>

#include "flux/recipe.hpp"

namespace rq {

/// The shape of a recipe that has passed its checks.
struct RecipeOutline {
  struct Vertex {
    /// The edges that leave it, in file order.
    std::vector<std::size_t> edges;
    /// It is a root or the target of a MULTIPLY edge, and not just a stand-in for other vertices.
    bool is_made = false;
    /// How many vertices MULTIPLY edges alone make below each instance. Saturates.
    Amount descendants = 0;
  };

  /// Those of containment first, then in file order.
  std::vector<std::size_t> roots;
  /// In step with Recipe::vertices.
  std::vector<Vertex> vertices;

  /// Whether expansion goes on below the edge's target. An association that points at a vertex
  /// which is made elsewhere only links to it: its contents are not made a second time.
  bool descends(const RecipeEdge& edge) const {
    return edge.method == Method::kMultiply || !vertices[edge.target].is_made;
  }
};

/// Throws if the recipe has no root, a cycle, or too many levels or subsystems. Warns of vertices
/// that no root reaches.
RecipeOutline check_recipe(const Recipe& recipe, Warnings& warnings);

}  // namespace rq
