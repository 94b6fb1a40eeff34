// Which pods a gang evicts, under each of the four actions that evict.
#pragma once

#include "kube/volcano/gang.hpp"

namespace rq::kube::volcano {

/// What one gang loses.
struct Loss {
  Gang* gang;
  /// Of one that was found running.
  std::vector<JobId> bookings = {};
  /// What a submitted one keeps. Empty if it falls below its quorum, and so is evicted whole.
  std::optional<Placement> kept = {};
  std::vector<Amount> counts = {};
};

/// Empty if the gang's quorum would not start even so. Nothing is changed.
std::vector<Loss> plan_evictions(Configuration::Action action, const Gang& gang,
                                 std::span<Gang* const> running, const Configuration& configuration,
                                 Shares& shares, Scheduler& scheduler);

}  // namespace rq::kube::volcano
