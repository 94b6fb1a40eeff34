// A cluster's node pools, new nodes for them, and what Cluster Autoscaler makes of a pod.
#pragma once

#include "graph/load_options.hpp"
#include "kube/catalog.hpp"
#include "sim/fleet.hpp"

namespace rq::kube {

/// The nodes of each pool, by the labels that providers give them.
ByName<std::vector<VertexId>> node_pools(const Graph& graph);
/// One of these nodes for each of their zones.
std::vector<VertexId> one_in_each_zone(const Graph& graph, std::span<const VertexId> nodes);

/// Adds copies of the models in turn or, without any, nodes as the group describes them, and books
/// their DaemonSets' pods. Returns them in that order.
std::vector<VertexId> add_pool_nodes(Snapshot& cluster, const NodeGroupSpec& group,
                                     std::span<const VertexId> models, Amount count,
                                     const LoadOptions& options);

/// The pod that was found in the cluster and is that job, or null.
const Pod* found_pod_of(const Snapshot::Job& job);
bool is_daemon(const Snapshot::Job& job);

/// Makes a manifest's request mean on this cluster what it did on one that had other resources.
void refit(Request& request, const Graph& graph);

TenantJudge judge_of_pods(Engine& engine, const CatalogPtr& catalog);

}  // namespace rq::kube
