#pragma once

#include "engine/explain.hpp"
#include "shell/session.hpp"

namespace rq {

/// Carries out --objects, --gang-within and --pods, once the machine is loaded.
void load_kubernetes_objects(Session& session);

/// Adopts the classes and queues that a manifest declares beside its workload, as applying it
/// would.
void adopt_declarations(Session& session, const std::string& path, const Request& request);

/// Says so if a manifest has its quorum in the placement, but not all of its pods.
void warn_of_pods_left_out(Session& session, const Query& query, const Placement& placement);
/// Says what a verdict on a manifest leaves out: pods beyond the quorum, its queue's quota, and the
/// running pods that it might evict.
void qualify_verdict(Session& session, const Query& query, const Explanation& explanation);

/// "1 (shop/database), 4 (shop/cache) and 3 more"
std::string names_of(Session& session, std::span<const JobId> jobs);
/// Two lines for each set of pods: what it asks for, and what the nodes say to that.
std::string pod_sets_text(const Explanation& explanation);

}  // namespace rq
