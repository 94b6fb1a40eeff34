#pragma once

#include "sched/backfill/policy.hpp"
#include "sched/dispatcher.hpp"

namespace rq {

/// Jobs start in order, and one that does not fit holds up the rest.
class FcfsPolicy final : public QueuePolicy {
 public:
  using QueuePolicy::QueuePolicy;

  void arrive(QueuedJob& job) override {
    if (dispatcher_.line(queue_).head() == &job) dispatcher_.request_cycle();
  }
  bool lets_jobs_pass() const override { return false; }
};

}  // namespace rq
