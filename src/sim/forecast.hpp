#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "sched/scheduler.hpp"

namespace rq {

struct Prospect {
  /// When it starts if nothing more is asked of the queues. Empty if that is never, or is too far
  /// ahead to work out in about a second.
  std::optional<Time> start;
  /// Why it waits, in a user's words.
  std::string reason;
};
using Prospects = std::unordered_map<const QueuedJob*, Prospect>;

/// For those of the jobs that wait or back off, and for the growth of those that run. The scheduler
/// must be settled and have an engine, and is left as it was.
Prospects forecast(Scheduler& scheduler, std::span<const QueuedJob* const> jobs);

}  // namespace rq
