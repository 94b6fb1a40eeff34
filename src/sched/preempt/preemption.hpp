// Chooses victims: takes out the cheapest until the newcomer fits, then reprieves all that it can.
#pragma once

#include "sched/dispatcher.hpp"

namespace rq {

struct Eviction {
  /// Running jobs, and waiting ones that only lose their reservations. With any one of them
  /// spared, the newcomer would not fit.
  std::vector<QueuedJob*> victims;
  /// What the newcomer then gets.
  Allotment allotment;
};

/// Finds whom a waiting job must evict to start now and run for that long, and changes nothing.
/// Empty if there is nobody that it may evict, or if it would not fit even so.
std::optional<Eviction> plan_eviction(Dispatcher& dispatcher, const QueuedJob& job, Time duration);

}  // namespace rq
