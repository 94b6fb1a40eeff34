// Explains a request that is only sets of tasks, each task on one node, perhaps below one level.
#pragma once

#include "engine/explain.hpp"

namespace rq {

/// Whether the request is of that kind, and the machine's vocabulary has a word for its tasks.
bool asks_for_tasks(const Engine& engine, const Request& request);

/// Fills in `task_sets`, and the nodes and causes of the set that is hardest to place. Without a
/// window it speaks of the empty machine. Returns the reason to give if the request does not fit.
std::string survey_tasks(Engine& engine, const Query& query, std::optional<Window> window,
                         Explanation& explanation);

}  // namespace rq
