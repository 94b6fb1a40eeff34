#pragma once

#include "flux/recipe.hpp"
#include "graph/graph.hpp"
#include "graph/load_options.hpp"

namespace rq {

/// Checks a recipe and makes the machine that it describes, with every type. What would exceed a
/// limit is refused before it is allocated.
Graph expand_recipe(const Recipe& recipe, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
