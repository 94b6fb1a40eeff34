#pragma once

#include "kube/workloads.hpp"

namespace rq::kube {

/// Adds the head and each group of workers, whose quorum is `minReplicas`.
void read_ray_cluster(const Object& object, const Classes& classes, Workload& workload,
                      Warnings& warnings);

/// The same for the job's own cluster, along with what submits the job.
void read_ray_job(const Object& object, const Classes& classes, Workload& workload,
                  Warnings& warnings);

}  // namespace rq::kube
