#pragma once

#include <string>

#include "match/explain/census.hpp"

// Findings of a diagnosis, in a user's words.

namespace rq {

/// "needs 5 cores on one socket; the most is 4". `of_free` if jobs count against what there is.
std::string describe(const Graph& graph, const Shortfall& shortfall, bool of_free);

/// What follows a number of nodes: "lack a free gpu", or for one node "lacks a free gpu".
std::string describe(const Graph& graph, const NodeVerdict& verdict, bool of_free, bool plural);

}  // namespace rq
