#pragma once

#include "engine/explain.hpp"

namespace rq::kube {

/// Whether the request is a manifest's pods, and the machine a cluster.
bool asks_for_pods(const Graph& graph, const Request& request);

/// For such a request: fills in `pod_sets`, and the nodes and causes of the set that is hardest to
/// place. Without a window it speaks of the empty cluster. Returns the reason to give if the
/// request does not fit.
std::string survey_pods(const Engine& engine, const Request& request, std::optional<Window> window,
                        Explanation& explanation);

}  // namespace rq::kube
