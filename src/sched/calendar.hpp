// The supply and the quotas as one: a job fits where both have room. It changes no job.
#pragma once

#include "sched/quota/accounts.hpp"

namespace rq {

class Calendar {
 public:
  /// The config must outlive it.
  Calendar(const QueueConfig& config, std::unique_ptr<Supply> supply)
      : supply_(std::move(supply)), quotas_(config, *supply_) {}
  /// The supply must hold what the original's does.
  Calendar(const Calendar& original, std::unique_ptr<Supply> supply)
      : supply_(std::move(supply)), quotas_(original.quotas_) {}

  /// Whether the quotas leave room for the least that the need could take. It makes no search.
  bool admits(std::size_t queue, const Need& need, Window window,
              Borrowing borrowing = Borrowing::kAllowed);
  /// The match policy's choice or, if the quotas forbid that, a cheaper one.
  std::optional<Allotment> fit(std::size_t queue, const Need& need, Window window,
                               Borrowing borrowing = Borrowing::kAllowed);
  /// The same for the first of the `starts` that allows it.
  std::optional<Allotment> earliest(const QueuedJob& job, Window starts);
  /// The same for the starts from now up to a reservation, which is released if there is one.
  std::optional<Allotment> release_for_earlier(const QueuedJob& job, Time now);
  /// False if `fit` would fail. It may be true all the same, where nodes are unequal and the
  /// quotas allow none that has room.
  bool has_room(std::size_t queue, const Need& need, Window window) {
    return admits(queue, need, window) && supply_->has_room(need, window);
  }
  /// By type, the least that the need counts against the queue's quotas.
  const std::vector<Amount>& least_units(std::size_t queue, const Need& need);

  void hold(const QueuedJob& job, Allotment allotment);
  /// Ends the hold that the job's `window` and `units` describe.
  void release(const QueuedJob& job);
  /// The same, returning what `hold` needs to put it back. The hold must not have run out.
  Allotment lift(const QueuedJob& job);
  /// Undoes the holds and releases that `trial` makes.
  void on_trial(const std::function<void()>& trial);

  /// Why the queue's quotas keep the need from the window, or "". If the machine has no room then
  /// either, it is judged by the least that it would take of the empty one.
  std::string quota_objection(std::size_t queue, const Need& need, Window window);

  Allotment allotment_of(std::size_t queue, const Need& need, Booking booking) const;
  Supply& supply() { return *supply_; }
  Accounts& quotas() { return quotas_; }
  /// The work done so far, where a glance at one need is 1. Unlike a time, it is repeatable.
  std::uint64_t effort() const { return effort_; }
  void add_effort(std::uint64_t glances) { effort_ += glances; }

 private:
  const Allotment& cheapest(std::size_t queue, const Need& need);
  std::optional<Allotment> fit_cheaply(std::size_t queue, const Need& need, Window window,
                                       Borrowing borrowing);

  std::unique_ptr<Supply> supply_;
  Accounts quotas_;
  std::uint64_t effort_ = 0;
};

}  // namespace rq
