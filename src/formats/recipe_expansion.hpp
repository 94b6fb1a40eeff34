#pragma once

#include "formats/load_options.hpp"
#include "formats/recipe.hpp"
#include "graph/graph.hpp"

namespace rq {

/// Checks a recipe and makes the machine that it describes, with every type. What would exceed a
/// limit is refused before it is allocated.
Graph expand_recipe(const Recipe& recipe, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
