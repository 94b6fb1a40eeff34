#pragma once

#include "engine/explain.hpp"

namespace rq {

/// The prune filters that name a type which the machine lacks.
Warnings caveats_of(const Engine& engine);
/// Says so if a manifest has its quorum in the placement, but not all of its pods.
Warnings caveats_of(const Engine& engine, const Query& query, const Placement& placement);
/// What a verdict on a manifest leaves out: pods beyond the quorum, and the running pods that it
/// might evict.
Warnings caveats_of(Engine& engine, const Query& query, const Explanation& explanation);

}  // namespace rq
