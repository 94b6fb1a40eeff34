#include "flux/grug_reader.hpp"

#include "flux/allowlist.hpp"
#include "flux/recipe_expansion.hpp"
#include "flux/recipe_reader.hpp"

namespace rq {

Graph read_grug(const Input& input, const LoadOptions& options, Warnings& warnings) {
  Graph whole = expand_recipe(read_recipe(input, warnings), options, warnings);
  if (options.allowlist.empty()) return whole;
  // Filtering after the expansion leaves ids and associations as the recipe means them, even where
  // they depend on a level that is dropped.
  return allowed_part(whole, options, input.name).graph;
}

}  // namespace rq
