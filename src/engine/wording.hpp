// Findings of a diagnosis, in a user's words.
#pragma once

#include "engine/explain.hpp"
#include "match/explain/census.hpp"

namespace rq {

/// "needs 5 cores on one socket; the most is 4". `of_free` if jobs count against what there is.
std::string describe(const Graph& graph, const Shortfall& shortfall, bool of_free);

/// What follows a number of nodes: "lack a free gpu", or for one node "lacks a free gpu".
std::string describe(const Graph& graph, const NodeVerdict& verdict, bool of_free, bool plural);

/// Whether the request is only sets of tasks, each task on one node and perhaps all below one
/// level, and the machine's vocabulary has a word for them.
bool asks_for_tasks(const Engine& engine, const Request& request);

/// Fills in `task_sets`, and the nodes and causes of the set that is hardest to place. Without a
/// window it speaks of the empty machine. Returns the reason to give if the request does not fit.
std::string survey_tasks(Engine& engine, const Query& query, std::optional<Window> window,
                         Explanation& explanation);

}  // namespace rq
