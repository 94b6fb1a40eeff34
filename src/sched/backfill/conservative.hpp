#pragma once

#include "sched/backfill/policy.hpp"
#include "sched/backfill/sweep.hpp"

namespace rq {

/// Every job is promised a start when it arrives. A promise moves earlier when something ends, and
/// later only for a job of higher priority. Jobs start when their promises fall due.
///
/// One end can move every promise, so a queue may limit them to the jobs at its front. Those behind
/// start whenever they fit beside the promises.
class ConservativePolicy final : public QueuePolicy {
 public:
  using QueuePolicy::QueuePolicy;

  void arrive(QueuedJob& job) override {
    make_way_for(job);
    bool is_in_front = depth_ == kUnbounded;
    if (!is_in_front) {
      for_each_in_front([&](QueuedJob& other) {
        is_in_front |= &other == &job;
        if (!is_in_front && other.planned_at == 0) promise(other);
      });
    }
    if (is_in_front) {
      if (prepare(job) == Attempt::kPreempt) dispatcher_.preempt(job);
    } else if (!dispatcher_.ends_are_due()) {
      dispatcher_.start(job);
    }
  }

  Attempt prepare(QueuedJob& head) override {
    promise(head);
    const bool is_due = head.is_reserved && head.window.start <= dispatcher_.now();
    return is_due ? Attempt::kNothing : Attempt::kPreempt;
  }

  void reserve(QueuedJob& /*head*/) override {
    for_each_in_front([&](QueuedJob& job) { promise(job); });
  }

  void backfill() override {
    if (std::ssize(line()) > depth_) start_all_that_fit(dispatcher_, queue_, Evicting::kForbidden);
  }

 private:
  const WaitingLine::Order& line() const { return dispatcher_.line(queue_).in_order(); }

  template <typename Visit>
  void for_each_in_front(Visit visit) const {
    std::int64_t left = depth_;
    for (auto job = line().begin(); job != line().end() && left-- > 0; ++job) visit(**job);
  }

  /// Those that lose their promises get new ones in the pass that follows.
  void make_way_for(const QueuedJob& job) {
    if ((*line().rbegin())->priority == job.priority) return;
    dispatcher_.unreserve_if(queue_,
                             [&](const QueuedJob& other) { return other.priority < job.priority; });
  }

  void promise(QueuedJob& job) {
    // An evicted job can be back in line without having arrived.
    if (job.preemptions > 0 && job.planned_at == 0) make_way_for(job);
    dispatcher_.reserve(job);
  }

  std::int64_t depth_ = dispatcher_.config().queues[queue_].reservations.value_or(kUnbounded);
};

}  // namespace rq
