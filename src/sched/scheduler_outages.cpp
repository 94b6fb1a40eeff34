// What a scheduler does when part of its machine goes out of service.
#include "sched/scheduler.hpp"

namespace rq {

void Scheduler::evict(JobId id) { dispatcher_.evict(live_job(id)); }

void Scheduler::move(JobId id, Placement placement) {
  QueuedJob& job = live_job(id);
  dispatcher_.reshape(job, std::move(placement), job.counts);
}

void Scheduler::cancel_together(std::span<const JobId> ids) {
  for (const JobId id : ids) {
    if (!find(id)->has_ended()) dispatcher_.finish(live_job(id), JobState::kCanceled);
  }
  settle();
}

void Scheduler::withhold(Amount cores, Window window) {
  const Need need{.cores = cores};
  dispatcher_.calendar().supply().hold({.need = &need}, {window, {}});
  for (std::size_t queue = 0; queue < config_.queues.size(); ++queue) {
    dispatcher_.unreserve_if(queue,
                             [&](const QueuedJob& job) { return job.window.overlaps(window); });
  }
}

}  // namespace rq
