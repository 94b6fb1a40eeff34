// Turns a file of workloads into one request, with a slot for each set of pods.
#pragma once

#include "kube/catalog.hpp"
#include "request/request.hpp"

namespace rq::kube {

struct Manifest {
  /// All the pods that the file makes, as one job.
  Request request;
  /// The catalog with the file's own declarations added. Null if it has none.
  std::shared_ptr<const Catalog> catalog = {};
};

/// Throws with file, line and cause.
Manifest read_manifest(const Document& document, const CatalogPtr& catalog, const Graph& graph);

struct WorkloadRequest {
  /// "NAMESPACE/NAME", or else its file and line.
  std::string name;
  std::string kind;
  bool runs_in_waves;
  /// Without resources if it makes no pods, or none that we know of.
  Request request;
};

/// The same with a request for each workload. What any of the files declares holds for all.
/// `larger`, unless it is null, gets the catalog with that.
std::vector<WorkloadRequest> read_each_workload(std::span<const Document> documents,
                                                const CatalogPtr& catalog, const Graph& graph,
                                                Warnings& warnings, CatalogPtr* larger = nullptr);

/// Makes a jobspec mean on a cluster what it does elsewhere. Cores without a unit are whole, and
/// memory without one is in GB. Having no tolerations, it keeps off tainted and cordoned nodes.
void adapt_to_cluster(Request& jobspec);

}  // namespace rq::kube
