#pragma once

#include "engine/explain.hpp"
#include "shell/session.hpp"

namespace rq {

/// Carries out --objects, --gang-within and --pods, once the machine is loaded.
void load_kubernetes_objects(Session& session);

/// Adopts the classes and queues that a manifest declares beside its workload, as applying it
/// would.
void adopt_declarations(Session& session, const std::string& manifest);

/// Says so if a manifest has its quorum in the placement, but not all of its pods.
void warn_of_pods_left_out(Session& session, const Query& query, const Placement& placement);
/// The same for the placement that it would get now.
void warn_of_pods_left_out(Session& session, const Query& query);
/// Says so if a manifest's queue has too little quota left for it.
void warn_of_quota(Session& session, const Query& query);

/// "1 (shop/database), 4 (shop/cache) and 3 more"
std::string names_of(Session& session, std::span<const JobId> jobs);
/// Two lines for each set of pods: what it asks for, and what the nodes say to that.
std::string pod_sets_text(const Explanation& explanation);

}  // namespace rq
