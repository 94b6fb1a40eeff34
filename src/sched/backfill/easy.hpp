#pragma once

#include "sched/backfill/policy.hpp"
#include "sched/backfill/sweep.hpp"

namespace rq {

/// The head has a reservation, and any job that fits beside it starts. The reservation is a hold
/// like any other, so "ends before the shadow time or fits in what is spare" is just "fits".
class EasyPolicy final : public QueuePolicy {
 public:
  using QueuePolicy::QueuePolicy;

  void arrive(QueuedJob& job) override {
    const QueuedJob& head = *dispatcher_.line(queue_).head();
    const bool ends_are_due = dispatcher_.ends_are_due();
    // Estimates that run out now may have made room for older jobs too.
    if (&head == &job || (ends_are_due && dispatcher_.has_room_before(job, head))) {
      dispatcher_.request_cycle();
    } else if (!ends_are_due) {
      dispatcher_.start(job);
    }
  }

  Attempt prepare(QueuedJob& head) override {
    if (head.is_reserved) {
      dispatcher_.reserve(head);
    } else {
      // It may have passed the last head, which is of lower priority.
      dispatcher_.unreserve_if(queue_, [](const QueuedJob&) { return true; });
    }
    return Attempt::kPlaceOrPreempt;
  }

  void reserve(QueuedJob& head) override { dispatcher_.reserve(head); }
  void backfill() override { start_all_that_fit(dispatcher_, queue_, Evicting::kForbidden); }
};

}  // namespace rq
