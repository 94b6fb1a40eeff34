#include "queue/forecast.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/explain.hpp"
#include "queue/gang.hpp"

namespace rq {
namespace {

/// What keeps a job from starting, apart from its place in line.
std::string obstacle(Scheduler& scheduler, const QueuedJob& job) {
  Calendar& calendar = scheduler.dispatcher().calendar();
  const Window instant = Window::from(scheduler.now(), 1);
  std::string objection = calendar.quota_objection(job.queue, *job.need, instant);
  if (!objection.empty()) return objection;
  if (calendar.supply().fit(*job.need, instant))
    return "it would delay a job that has a reservation";
  Request request = job.need->quorum->request();
  request.duration = 1;
  return reason_for_refusal(*scheduler.engine(),
                            *quiet_query(*scheduler.engine(), std::move(request)));
}

std::string behind(const QueuedJob& head) {
  return head.parent == nullptr ? fmt::format("behind job {}", head.id)
                                : fmt::format("behind the growth of job {}", head.parent->id);
}

/// Books the jobs one after another on trial, each as early as those before it allow.
void find_starts(Scheduler& scheduler, std::vector<const QueuedJob*> jobs,
                 std::unordered_map<const QueuedJob*, Prospect>& prospects) {
  const auto depth = static_cast<std::ptrdiff_t>(std::min(jobs.size(), kForecastDepth));
  std::ranges::partial_sort(jobs, jobs.begin() + depth, GoesBefore());
  jobs.resize(depth);
  Calendar& calendar = scheduler.dispatcher().calendar();
  std::vector<Time> not_before(scheduler.config().queues.size(), scheduler.now());
  calendar.on_trial([&] {
    for (const QueuedJob* const job : jobs) {
      const bool is_in_line = job->state == JobState::kWaiting;
      std::optional<Allotment> allotment =
          calendar.earliest(*job, is_in_line ? not_before[job->queue] : job->end);
      if (is_in_line && !scheduler.policy(job->queue).lets_jobs_pass()) {
        not_before[job->queue] = allotment ? allotment->booking.window.start : kHorizon;
      }
      if (!allotment) continue;
      prospects[job].start = allotment->booking.window.start;
      calendar.hold(*job, std::move(*allotment));
    }
  });
}

}  // namespace

std::unordered_map<const QueuedJob*, Prospect> forecast(Scheduler& scheduler) {
  std::unordered_map<const QueuedJob*, Prospect> prospects;
  std::unordered_map<const Need*, std::string> obstacles;
  std::vector<const QueuedJob*> unreserved;
  for (std::size_t queue = 0; queue < scheduler.config().queues.size(); ++queue) {
    const WaitingLine& line = scheduler.dispatcher().line(queue);
    for (const QueuedJob* const job : line.in_order()) {
      Prospect& prospect = prospects[job];
      if (job->is_reserved) {
        prospect.start = job->window.start;
      } else {
        unreserved.push_back(job);
      }
      if (job != line.head() && !scheduler.policy(queue).lets_jobs_pass()) {
        prospect.reason = behind(*line.head());
        continue;
      }
      std::string& known = obstacles[job->need];
      if (known.empty()) known = obstacle(scheduler, *job);
      prospect.reason = known;
    }
  }
  for (const auto& [end, stamp, job] : scheduler.dispatcher().backing_off()) {
    prospects[job].reason = fmt::format("evicted; back in the queue at {}", end);
    unreserved.push_back(job);
  }
  find_starts(scheduler, std::move(unreserved), prospects);
  return prospects;
}

}  // namespace rq
