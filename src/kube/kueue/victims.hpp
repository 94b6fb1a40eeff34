// Whom a workload evicts: by classical preemption, or under fair sharing. Both take candidates out
// until it fits, and then put back, in reverse, each that can stay.
#pragma once

#include "kube/kueue/quota_tree.hpp"

namespace rq::kube::kueue {

using Victims = std::vector<const Holder*>;

struct Preemptor {
  AccountId queue;
  Priority priority;
  std::uint64_t created;
  /// False for one that is to evict nobody.
  bool may_evict = true;
};

struct Shortage {
  /// All that it would use, and the resources among those of which there is too little.
  std::span<const Use> uses;
  std::span<const ResourceId> lacking;
  /// If it needs room on the nodes too: whether it has that without these.
  std::function<bool(const Victims&)> has_room = {};
};

/// Empty if no victims would make it fit. The tree is left as it was.
Victims find_victims(QuotaTree& tree, const Preemptor& preemptor, const Shortage& shortage);

}  // namespace rq::kube::kueue
