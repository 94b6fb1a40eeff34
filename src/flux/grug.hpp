// GRUG, Fluxion's recipes for a machine: read from GraphML, checked, and expanded or drawn.
#pragma once

#include <array>

#include "graph/graph.hpp"
#include "graph/load_options.hpp"
#include "io/input.hpp"

namespace rq {

/// A named value, trimmed and never empty.
struct GraphmlDatum {
  /// The `attr.name` of its key, or the key's id if no name is declared.
  std::string name;
  std::string value;
  int line = 0;
  /// Whether the file has a <key> for it.
  bool declared = true;
};

/// A key's <default>, and the elements that the key is for.
struct GraphmlDefault {
  GraphmlDatum datum;
  bool for_nodes;
  bool for_edges;
};

/// A <node> or an <edge>.
struct GraphmlElement {
  std::string id;
  std::string source;
  std::string target;
  std::vector<GraphmlDatum> data;
  int line = 0;
  /// A node that holds a graph of its own, as an editor's group does.
  bool is_group = false;
  bool directed = true;
};

/// What a GraphML file says, free of key ids, namespaces and nesting. All is in file order.
struct GraphmlDocument {
  std::vector<GraphmlDefault> defaults;
  std::vector<GraphmlElement> nodes;
  std::vector<GraphmlElement> edges;
};

/// Throws if the text is not well-formed GraphML.
GraphmlDocument read_graphml(const Input& input);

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
  std::vector<RecipeVertex> vertices = {};
  std::vector<RecipeEdge> edges = {};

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

/// Reads a GRUG file. Throws on a bad value or a dangling edge; check_recipe judges its shape.
Recipe read_recipe(const Input& input, Warnings& warnings);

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

/// Checks a recipe and makes the machine that it describes, with every type. What would exceed a
/// limit is refused before it is allocated.
Graph expand_recipe(const Recipe& recipe, const LoadOptions& options, Warnings& warnings);

/// A picture of the recipe in DOT, coloured by subsystem: basenames and relations or, if
/// `detailed`, also sizes, subsystems, methods and scales.
std::string recipe_to_dot(const Recipe& recipe, bool detailed);

/// Reads a GRUG recipe and expands it. The roots stay, whatever the allowlist says.
Graph read_grug(const Input& input, const LoadOptions& options, Warnings& warnings);

}  // namespace rq
