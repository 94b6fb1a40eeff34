#include "flux/jgf_reader.hpp"

#include <algorithm>

#include "flux/graph_shape.hpp"
#include "flux/jgf_graph.hpp"

namespace rq {

Graph read_jgf(const Input& input, const LoadOptions& options, Warnings& warnings) {
  JgfGraph file = build_jgf_graph(input, options);
  Graph& graph = file.graph;
  graph.hide_units();
  const std::vector<bool> connected = find_connected(graph);
  const std::size_t strays = std::count(connected.begin(), connected.end(), false);
  if (strays == graph.size()) {
    throw Error(input.name, 0,
                "the graph has no root: a vertex with no parent and a path such as /cluster0");
  }
  if (strays > 0) {
    const VertexId first = std::find(connected.begin(), connected.end(), false) - connected.begin();
    warnings.push_back(Error::located(
        input.name, input.line_at(file.offsets[first]),
        "no edges lead from a root to " + graph.name(first) +
            (strays > 1 ? " and " + std::to_string(strays - 1) + " more vertices" : "") +
            "; such vertices are never matched"));
  }
  warn_of_lookalike_types(file, input, warnings);
  make_serials_unique(graph, input, warnings);
  return std::move(graph);
}

}  // namespace rq
