#pragma once

#include "shell/session.hpp"

namespace rq {

/// Carries out --objects, --gang-within and --pods, once the machine is loaded.
void load_kubernetes_objects(Session& session);

/// Says so if a manifest has its quorum in the placement, but not all of its pods.
void warn_of_pods_left_out(Session& session, const Query& query, const Placement& placement);
/// The same for the placement that it would get now.
void warn_of_pods_left_out(Session& session, const Query& query);

}  // namespace rq
