// Reads a timed list of manifests, resizes and deletions as a trace.
#pragma once

#include "io/input.hpp"
#include "kube/catalog.hpp"
#include "sim/trace.hpp"

namespace rq {

inline constexpr std::size_t kMaxTimelinePods = 1'000'000;

bool is_timeline(const Input& input);

/// Each pod is a job, but a gang's quorum is one. The manifests lie beside the file, and are read
/// for the cluster `graph`. Throws with file, line and cause.
Trace read_timeline(const Input& input, const Graph& graph, const kube::CatalogPtr& catalog);

}  // namespace rq
