// A recipe's associations: edges to vertices that exist already.
#pragma once

#include "flux/grug.hpp"

namespace rq {

/// The links that one association edge asks for: each source to every member of one group.
class Links {
 public:
  /// `targets` are the vertices of the edge's target type that exist.
  Links(const Graph& graph, const RecipeEdge& edge, std::span<const VertexId> sources,
        std::span<const VertexId> targets);

  /// How many links there are, which is known before any is made.
  Amount count() const { return count_; }
  /// Adds the edges that are not there yet; count() must be above 0. Throws if they would give a
  /// vertex an endless path; check_links finds the other cycles.
  void make(const Recipe& recipe, Graph& graph) const;
  /// The target of each link, in order.
  std::vector<VertexId> targets() const;

 private:
  struct Source {
    VertexId vertex;
    std::size_t group;
  };

  const RecipeEdge& edge_;
  std::vector<Source> sources_;
  std::vector<std::vector<VertexId>> groups_;
  Amount count_ = 0;
};

/// Throws if the associations, which have all been made, close a cycle in a subsystem or make it
/// deeper than kMaxGraphDepth.
void check_links(const Recipe& recipe, std::span<const RecipeEdge* const> associations,
                 const Graph& graph);

}  // namespace rq
