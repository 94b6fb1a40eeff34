#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>

#include "queue/scheduler.hpp"

namespace rq {

/// Starts are worked out for this many jobs at the front, and for all that have a reservation.
inline constexpr std::size_t kForecastDepth = 1000;

struct Prospect {
  /// If every job runs for its estimate and no more arrive. Empty if it is not in sight.
  std::optional<Time> start;
  /// Why it waits, in a user's words.
  std::string reason;
};

/// For each job that waits or backs off, growth included. The scheduler must be settled and have an
/// engine, and is left as it was.
std::unordered_map<const QueuedJob*, Prospect> forecast(Scheduler& scheduler);

}  // namespace rq
