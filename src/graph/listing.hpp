// The flat forms of a job's resources: listings for writers, and claims from readers.
#pragma once

#include "graph/graph.hpp"

namespace rq {

/// One vertex of a result, or several neighbouring leaves of one kind with consecutive ids.
struct Listed {
  std::span<const VertexId> vertices;
  /// The kind and the id of the first, so that a writer need not look them up.
  KindId kind;
  std::int64_t first_id;
  /// What is held of each vertex: its size, or the part taken of a divisible pool.
  Amount amount;
  /// 0 for a root.
  std::uint32_t depth;
  SubsystemId subsystem;
  bool exclusive;
};

/// A result as writers take it: post-order, children in graph order. A vertex's parent is the next
/// item of lesser depth. The trees of auxiliary subsystems come first and the dominant one last; a
/// vertex that lies in two of them is listed in both.
using Listing = std::vector<Listed>;

/// What a job holds of one vertex: the form in which placements are read from files.
struct Claim {
  VertexId vertex;
  Amount amount;
  bool exclusive;
  /// Everything below is held too, though not named.
  bool with_subtree = false;

  bool operator==(const Claim&) const = default;
};

}  // namespace rq
