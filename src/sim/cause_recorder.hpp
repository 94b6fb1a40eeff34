// Watches a scheduler, and charges each second of each job's wait to a cause. Jobs of one need wait
// for the same reason, so they share a clock, and an instant costs one judgement for each need.
#pragma once

#include <unordered_map>

#include "sim/event_loop.hpp"
#include "sim/obstacle.hpp"
#include "sim/replay.hpp"

namespace rq {

/// It has no events of its own, and must act last.
class CauseRecorder final : public EventSource {
 public:
  /// `causes` has a row for each job, and a shortage for each type of the capacity. Without
  /// `closes_nodes`, nothing takes a whole node away, so what the ledger counts as free is.
  CauseRecorder(Scheduler& scheduler, std::span<const Capacity> capacity, WaitCauses& causes,
                bool closes_nodes);

  /// `row` is the job's in the causes.
  void on_job(JobEvent event, const QueuedJob& job, std::size_t row);
  /// For when something other than a job has taken or freed resources.
  void note_new_machine() { has_taken_ = has_freed_ = true; }

  double next_event() const override { return kNoEvent; }
  void act(double now) override;

 private:
  struct Clock {
    /// Null for the clock of the jobs behind a head.
    const Need* need = nullptr;
    std::size_t queue = 0;
    std::size_t cause = WaitCauses::kBehindHead;
    /// The seconds by cause until `since`.
    std::vector<double> totals = {};
    Time since = 0;
    std::size_t jobs = 0;
    bool is_judged = false;
    bool is_listed = false;
    /// By a type's index in the capacity: what the need has of that type, wherever it lies.
    std::vector<std::pair<std::size_t, Query>> loose_parts = {};
  };
  struct Waiter {
    const QueuedJob* job = nullptr;
    std::size_t row = 0;
    Clock* clock = nullptr;
  };

  Waiter& waiter_of(const QueuedJob& job) { return waiters_[job.turn - 1]; }
  Clock& clock_for(const QueuedJob& job);
  /// Charges it for its time on its clock, and moves it to another or to none.
  void move(Waiter& waiter, Clock* clock);
  void follow_heads();
  bool has_quotas(std::size_t queue) const;
  bool may_have_changed(const Clock& clock) const;
  Obstacle::Kind obstacle_for(const Clock& clock);
  std::size_t judge(const Clock& clock);

  Scheduler& scheduler_;
  WaitCauses& causes_;
  bool closes_nodes_;
  /// Those of the capacity. Empty by count.
  std::vector<TypeId> types_;
  /// By turn.
  std::vector<Waiter> waiters_;
  /// Jobs that were submitted or evicted, and are not yet on a clock.
  std::vector<const QueuedJob*> joining_;
  /// By queue, as last seen.
  std::vector<const QueuedJob*> heads_;
  Clock behind_;
  std::unordered_map<const Need*, Clock> clocks_;
  /// Those with jobs, and some that have just lost their last. Smaller needs come first.
  std::vector<Clock*> listed_;
  /// Of the needs that were found to have no room at this instant.
  std::vector<Size> roomless_;
  /// Since the last instant.
  bool has_taken_ = false;
  bool has_freed_ = false;
};

}  // namespace rq
