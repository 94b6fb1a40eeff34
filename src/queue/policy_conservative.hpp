#pragma once

#include "queue/dispatcher.hpp"
#include "queue/queue_policy.hpp"

namespace rq {

/// Every job is promised a start when it arrives. A promise moves earlier when something ends, and
/// later only for a job of higher priority. Jobs start when their promises fall due.
class ConservativePolicy final : public QueuePolicy {
 public:
  using QueuePolicy::QueuePolicy;

  void arrive(QueuedJob& job) override {
    // Those that lose their place get a new one in the pass that follows.
    const WaitingLine::Order& line = dispatcher_.line(queue_).in_order();
    for (auto last = line.rbegin(); (*last)->priority < job.priority; ++last) {
      dispatcher_.unreserve(**last);
    }
    start_head(job);
  }

  bool start_head(QueuedJob& head) override {
    dispatcher_.reserve(head);
    const bool is_due = head.is_reserved && head.window.start <= dispatcher_.now();
    return !is_due && dispatcher_.start_by_evicting(head);
  }

  void reserve(QueuedJob& /*head*/) override {
    for (QueuedJob* const job : dispatcher_.line(queue_).in_order()) dispatcher_.reserve(*job);
  }
};

}  // namespace rq
