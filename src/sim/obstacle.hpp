// What keeps a job waiting, by the scheduler's own judgement. `queue` puts it in words, and a
// replay adds it up.
#pragma once

#include "sched/scheduler.hpp"

namespace rq {

/// Whether its queue's policy does not even try it.
inline bool is_behind_head(Scheduler& scheduler, const QueuedJob& job) {
  if (scheduler.policy(job.queue).lets_jobs_pass() || job.need->is_admitted) return false;
  return scheduler.dispatcher().head(job.queue) != &job;
}

struct Obstacle {
  enum Kind { kQuota, kReservation, kNoRoom };

  Kind kind;
  /// For a quota, in a user's words.
  std::string objection = {};
};

/// For a need that was tried in a settled scheduler, and did not start.
inline Obstacle obstacle_to(Scheduler& scheduler, std::size_t queue, const Need& need) {
  Calendar& calendar = scheduler.dispatcher().calendar();
  const Window instant = Window::from(scheduler.now(), 1);
  QueueController* const controller = scheduler.dispatcher().controller(queue);
  std::string objection = controller != nullptr ? controller->objection(queue, need)
                                                : calendar.quota_objection(queue, need, instant);
  if (!objection.empty()) return {Obstacle::kQuota, std::move(objection)};
  return {calendar.supply().has_room(need, instant) ? Obstacle::kReservation : Obstacle::kNoRoom};
}

}  // namespace rq
