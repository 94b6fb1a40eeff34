// The jobs of the queues. Each names the source of its request.
#pragma once

#include "state/saved.hpp"

namespace rq::saved {

/// Each need has the index of its source.
Queues queues_of(const Scheduler& scheduler,
                 const std::unordered_map<const Need*, Index>& source_of_need);

/// Gives the jobs back to a new scheduler, whose engine has their bookings. `requests` has a place
/// for each source. Returns what `queues_of` takes, and throws if anything does not agree.
std::unordered_map<const Need*, Index> restore_queues(
    const Queues& queues, std::span<const std::shared_ptr<const Query>> requests,
    Scheduler& scheduler);

}  // namespace rq::saved
