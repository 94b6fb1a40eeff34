// Turns the queues of Volcano and Kueue into ours.
#pragma once

#include "kube/catalog.hpp"
#include "sched/queue_config.hpp"

namespace rq::kube {

/// Adds the catalog's priority classes, Volcano Queues and Kueue ClusterQueues, each in place of
/// any namesake. A LocalQueue becomes an alias, "NAMESPACE/NAME", and also "NAME" if no other
/// queue answers to that. Queues that are there already keep their indices.
void add_queues(const Catalog& catalog, const Graph& graph, QueueConfig& config,
                Warnings& warnings);

/// The same for those that were declared in `file`, except that a namesake stays as it is.
void add_new_queues(const Catalog& catalog, const std::string& file, const Graph& graph,
                    QueueConfig& config, Warnings& warnings);

}  // namespace rq::kube
