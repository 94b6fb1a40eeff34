// Declares the queues of Volcano and Kueue, which their own controllers then run.
#pragma once

#include "kube/catalog.hpp"
#include "sched/queue_config.hpp"

namespace rq::kube {

/// Adds the catalog's priority classes, Volcano Queues and Kueue ClusterQueues, each in place of
/// any namesake. A LocalQueue becomes an alias, "NAMESPACE/NAME", and also "NAME" if no other
/// queue answers to that. Queues that are there already keep their indices.
void add_queues(const Catalog& catalog, QueueConfig& config, Warnings& warnings);

/// The same, except that a namesake stays as it is. It warns only of what is in those files.
void add_new_queues(const Catalog& catalog, std::span<const std::string> files, QueueConfig& config,
                    Warnings& warnings);

/// The queues of a file of such objects, and no others. Throws if it has none.
QueueConfig read_queues(const Document& document, Warnings& warnings);

}  // namespace rq::kube
