#pragma once

#include <string>

#include "flux/recipe.hpp"

namespace rq {

/// A picture of the recipe in DOT, coloured by subsystem: basenames and relations or, if
/// `detailed`, also sizes, subsystems, methods and scales.
std::string recipe_to_dot(const Recipe& recipe, bool detailed);

}  // namespace rq
