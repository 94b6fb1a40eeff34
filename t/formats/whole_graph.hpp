#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "flux/result_writer.hpp"
#include "graph/children.hpp"
#include "graph/listing.hpp"

namespace rq {

/// A listing of a graph's vertices, and the storage that it refers to.
class WholeGraph {
 public:
  /// Lists every subsystem, containment last, with every vertex exclusive and whole.
  explicit WholeGraph(const Graph& graph) : graph_(graph), vertices_(graph.size()) {
    std::iota(vertices_.begin(), vertices_.end(), 0);
    for (SubsystemId s = graph.subsystem_count(); s-- > 0;) {
      if (graph.root(s) != kNoVertex) list(Children(graph, s), s, graph.root(s), 0);
    }
  }
  WholeGraph(const WholeGraph&) = delete;
  WholeGraph& operator=(const WholeGraph&) = delete;

  /// Keeps only these vertices, each held as its claim says.
  void narrow(const std::vector<Claim>& claims) {
    Listing kept;
    for (Listed item : listing) {
      const auto claim = std::ranges::find(claims, item.vertices.front(), &Claim::vertex);
      if (claim == claims.end()) continue;
      item.amount = claim->amount;
      item.exclusive = claim->exclusive;
      kept.push_back(item);
    }
    listing = kept;
  }

  /// As `find` prints it if `end` is 0, and as a placement otherwise.
  std::string written(std::string_view format, Time end = 0) const {
    std::string out;
    make_result_writer(format)->write({graph_, listing, 0, end}, out);
    return out;
  }

  Listing listing;

 private:
  void list(const Children& children, SubsystemId s, VertexId v, std::uint32_t depth) {
    children.for_each(v, [&](VertexId child) {
      if (graph_.parent(s, child) == v) list(children, s, child, depth + 1);
    });
    listing.push_back(
        {{&vertices_[v], 1}, graph_.kind_id(v), graph_.id(v), graph_.kind(v).size, depth, s, true});
  }

  const Graph& graph_;
  std::vector<VertexId> vertices_;
};

}  // namespace rq
