#pragma once

#include "engine/explain.hpp"
#include "shell/session.hpp"

namespace rq {

/// Carries out --objects, --gang-within and --pods, once the machine is loaded.
void load_kubernetes_objects(Session& session);

/// Adopts the classes and queues that a manifest declares beside its workload, as applying it
/// would.
void adopt_declarations(Session& session, const std::string& path, const Request& request);

/// Says what a verdict on a manifest leaves out: pods beyond the quorum, its queue's quota, and the
/// running pods that it might evict.
void qualify_verdict(Session& session, const Query& query, const Explanation& explanation);

}  // namespace rq
