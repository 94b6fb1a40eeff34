#pragma once

#include "sched/backfill/policy.hpp"
#include "sched/backfill/sweep.hpp"

namespace rq {

/// Every job that fits starts, in order. Nothing is reserved, so a wide job can starve.
class BestEffortPolicy final : public QueuePolicy {
 public:
  using QueuePolicy::QueuePolicy;

  void arrive(QueuedJob& job) override {
    // What ends now goes to older jobs first.
    if (dispatcher_.ends_are_due()) return;
    if (!dispatcher_.start(job)) dispatcher_.preempt(job);
  }
  void backfill() override { start_all_that_fit(dispatcher_, queue_, Evicting::kAllowed); }
};

}  // namespace rq
