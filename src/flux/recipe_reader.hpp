#pragma once

#include "flux/recipe.hpp"
#include "io/input.hpp"

namespace rq {

/// Reads a GRUG file. Throws on a bad value or a dangling edge; check_recipe judges its shape.
Recipe read_recipe(const Input& input, Warnings& warnings);

}  // namespace rq
