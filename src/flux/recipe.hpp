#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace rq {

/// How a recipe edge gets its targets: by making them, or by linking to vertices that exist.
enum class Method { kMultiply, kAssociate, kAssociateByPath };

/// The values of `gen_method`, in the order of Method.
inline constexpr std::array<std::string_view, 3> kMethodNames = {"MULTIPLY", "ASSOCIATE_IN",
                                                                 "ASSOCIATE_BY_PATH_IN"};

/// The pattern for any number of resource vertices.
struct RecipeVertex {
  /// Its id in the file.
  std::string label = {};
  std::string type = {};
  std::string basename = {};
  Amount size = 1;
  std::string unit = {};
  std::string subsystem = "containment";
  bool root = false;
  bool divisible = false;
  int line = 0;
};

struct RecipeEdge {
  /// Indexes into Recipe::vertices.
  std::size_t source = 0;
  std::size_t target = 0;
  std::int64_t multi_scale = 1;
  std::int64_t id_scope = 0;
  std::int64_t id_start = 0;
  std::int64_t id_stride = 1;
  Method method = Method::kMultiply;
  std::string subsystem = "containment";
  std::string relation = "contains";
  /// Unused, but Fluxion's recipes give it.
  std::string reverse_relation = "in";
  /// For kAssociateByPath: whose paths are compared, and how many trailing parts each side loses.
  std::string path_subsystem = "containment";
  std::int64_t source_levels_up = 1;
  std::int64_t target_levels_up = 1;
  int line = 0;
};

/// A GRUG file as it is written, with its defaults filled in. Both lists are in file order.
struct Recipe {
  std::string file;
  std::vector<RecipeVertex> vertices;
  std::vector<RecipeEdge> edges;

  /// "FILE:LINE: edge 'SOURCE' -> 'TARGET' REMARK"
  std::string about(const RecipeEdge& edge, std::string_view remark) const {
    return Error::located(file, edge.line,
                          "edge '" + vertices[edge.source].label + "' -> '" +
                              vertices[edge.target].label + "' " + std::string(remark));
  }
  /// "FILE:LINE: vertex 'LABEL' REMARK"
  std::string about(const RecipeVertex& vertex, std::string_view remark) const {
    return Error::located(file, vertex.line,
                          "vertex '" + vertex.label + "' " + std::string(remark));
  }
};

}  // namespace rq
