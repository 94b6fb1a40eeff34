// The workloads of some manifests, as `check` and `plan` both take them.
#pragma once

#include "kube/manifest.hpp"
#include "sched/queue_config.hpp"

namespace rq {

struct Workloads {
  std::vector<kube::WorkloadRequest> all;
  /// The site's, and those that the manifests declare.
  std::shared_ptr<const QueueConfig> queues;

  /// Without those of DaemonSets, which follow the nodes and ask for none.
  Amount pods() const;
  /// As rq::doubt_growth, for the queue that the request names.
  void doubt_growth(const Request& request, Warnings& doubts) const;
};

/// `counts` has one for each entry. Without any, it is the most that the request starts with.
Amount pods_in(const Request& request, std::span<const Amount> counts = {});

}  // namespace rq
