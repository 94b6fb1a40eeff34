#pragma once

#include <optional>
#include <vector>

#include "engine/engine.hpp"

namespace rq {

/// The jobs whose cancelling would let the request fit now, by rising id; none if that would not
/// do. `later` is where it would go if it waited. Leaves the ledger as it was.
std::vector<JobId> jobs_in_the_way(Engine& engine, const Query& query,
                                   const std::optional<Booking>& later);

}  // namespace rq
