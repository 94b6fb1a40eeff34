// Turns a file of workloads into one request, with a slot for each set of pods.
#pragma once

#include "kube/catalog.hpp"
#include "request/request.hpp"

namespace rq::kube {

struct Manifest {
  /// All the pods that the file makes, as one job.
  Request request;
  /// The catalog with the file's own classes and queues added. Null if it has none.
  std::shared_ptr<const Catalog> catalog = {};
};

/// Throws with file, line and cause.
Manifest read_manifest(const Document& document, const Catalog& catalog, const Graph& graph);

/// Makes a jobspec mean on a cluster what it does elsewhere. Cores without a unit are whole, and
/// memory without one is in GB. Having no tolerations, it keeps off tainted and cordoned nodes.
void adapt_to_cluster(Request& jobspec);

}  // namespace rq::kube
