// Draws a recipe for Graphviz.
#include "flux/grug.hpp"
#include "io/dot_text.hpp"

namespace rq {
namespace {

std::string label_of(const RecipeVertex& vertex, bool detailed) {
  std::string label = vertex.basename;
  if (!detailed) return label;
  if (vertex.type != vertex.basename) label += " (" + vertex.type + ")";
  label += "\nsize " + std::to_string(vertex.size);
  if (!vertex.unit.empty()) label += " " + vertex.unit;
  if (vertex.divisible) label += ", divisible";
  return label + "\n" + vertex.subsystem;
}

std::string label_of(const RecipeEdge& edge, bool detailed) {
  // The spaces keep the text off the line.
  std::string label = " " + edge.relation + " ";
  if (!detailed) return label;
  label += "\n " + edge.subsystem + " \n ";
  label += kMethodNames[static_cast<std::size_t>(edge.method)];
  if (edge.method == Method::kMultiply) label += " x" + std::to_string(edge.multi_scale);
  return label + " ";
}

}  // namespace

std::string recipe_to_dot(const Recipe& recipe, bool detailed) {
  std::map<std::string_view, std::size_t> subsystems = {{"containment", 0}};
  const auto colors_of = [&](const std::string& subsystem) {
    return dot_colors(subsystems.try_emplace(subsystem, subsystems.size()).first->second);
  };

  std::string dot = dot_opening("recipe");
  for (std::size_t v = 0; v < recipe.vertices.size(); ++v) {
    const RecipeVertex& vertex = recipe.vertices[v];
    const DotColors colors = colors_of(vertex.subsystem);
    dot += "  " + std::to_string(v) + " [label=" + dot_quoted(label_of(vertex, detailed)) +
           ", color=" + dot_quoted(colors.line) + ", fillcolor=" + dot_quoted(colors.fill) +
           (vertex.root ? ", penwidth=2" : "") + "];\n";
  }
  for (const RecipeEdge& edge : recipe.edges) {
    const DotColors colors = colors_of(edge.subsystem);
    dot += "  " + std::to_string(edge.source) + " -> " + std::to_string(edge.target) +
           " [label=" + dot_quoted(label_of(edge, detailed)) +
           ", color=" + dot_quoted(colors.line) + ", fontcolor=" + dot_quoted(colors.line) +
           (edge.method == Method::kMultiply ? "" : ", style=dashed") + "];\n";
  }
  return dot + "}\n";
}

}  // namespace rq
