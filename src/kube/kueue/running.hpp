// The workloads that a cluster has admitted already: its Workload objects, and running pods that
// name a queue.
#pragma once

#include "kube/kueue/quota_tree.hpp"

namespace rq::kube::kueue {

struct Running {
  Stranger stranger;
  /// Without its `stranger`. All were created and admitted before any job was.
  Holder holder;
};

/// `priorities` are those of the classes. The engine may be null.
std::vector<Running> find_running(const QuotaTree& tree, const ByName<std::int64_t>& priorities,
                                  const Engine* engine);

}  // namespace rq::kube::kueue
