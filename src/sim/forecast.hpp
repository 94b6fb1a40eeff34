// When waiting jobs will start, found by running a copy of the queues ahead, and why they wait.
#pragma once

#include "engine/engine.hpp"
#include "sched/scheduler.hpp"

namespace rq {

struct Prospect {
  /// When it starts if nothing more is asked of the queues. Empty if that is never, or is too far
  /// ahead to work out in about a second.
  std::optional<Time> start;
  bool is_too_far_ahead = false;
  /// Why it waits, in a user's words.
  std::string reason;
};
using Prospects = std::unordered_map<const QueuedJob*, Prospect>;

/// A copy of settled queues and of their machine, on which things can be tried. The original must
/// outlive it.
class Rehearsal {
 public:
  explicit Rehearsal(const Scheduler& original);

  Scheduler& scheduler() { return scheduler_; }
  /// The jobs that have been evicted so far.
  const std::vector<JobId>& evicted() const { return evicted_; }
  /// And the strangers that had no bookings.
  const std::vector<std::string>& evicted_by_name() const { return evicted_by_name_; }
  void forget_evictions() {
    evicted_.clear();
    evicted_by_name_.clear();
  }
  /// Runs ahead until these jobs have started, so that the answers are the policies' own.
  void find_starts(Prospects& prospects);

 private:
  Engine engine_;
  Scheduler scheduler_;
  std::unordered_map<JobId, Prospect*> unstarted_;
  std::vector<JobId> evicted_;
  std::vector<std::string> evicted_by_name_;
};

/// For jobs that wait or back off.
void find_reasons(Scheduler& scheduler, Prospects& prospects);

/// For those of the jobs that wait or back off, and for the growth of those that run. The scheduler
/// must be settled and have an engine, and is left as it was.
Prospects forecast(Scheduler& scheduler, std::span<const QueuedJob* const> jobs);

}  // namespace rq
