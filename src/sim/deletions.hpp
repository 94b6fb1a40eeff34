// Ends the jobs of a trace's script when it says, whether they run or still wait.
#pragma once

#include <queue>

#include "sim/event_loop.hpp"

namespace rq {

class Deletions final : public EventSource {
 public:
  explicit Deletions(Scheduler& scheduler) : scheduler_(scheduler) {}

  void add(Time time, const QueuedJob& job) { due_.emplace(time, job.id); }

  double next_event() const override {
    return due_.empty() ? kNoEvent : static_cast<double>(due_.top().first);
  }
  void act(double now) override {
    std::vector<JobId> ids;
    for (; next_event() <= now; due_.pop()) ids.push_back(due_.top().second);
    if (!ids.empty()) scheduler_.cancel_together(ids);
  }

 private:
  using Due = std::pair<Time, JobId>;

  Scheduler& scheduler_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
};

}  // namespace rq
