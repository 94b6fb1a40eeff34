#include "sim/forecast.hpp"

#include <fmt/core.h>

#include "engine/explain.hpp"
#include "sim/event_loop.hpp"
#include "sim/obstacle.hpp"

namespace rq {
namespace {

/// In the calendar's measure.
constexpr std::uint64_t kMaxEffortOfRehearsal = 8'000'000;

/// What keeps a job from starting, apart from its place in line.
std::string obstacle(Scheduler& scheduler, const QueuedJob& job) {
  const Obstacle found = obstacle_to(scheduler, job.queue, *job.need);
  if (found.kind == Obstacle::kQuota) return found.objection;
  if (found.kind == Obstacle::kReservation) return "it would delay a job that has a reservation";
  Request request = job.need->quorum->request();
  request.duration = 1;
  return reason_for_refusal(*scheduler.engine(), Query(std::move(request)));
}

}  // namespace

void find_reasons(Scheduler& scheduler, Prospects& prospects) {
  std::unordered_map<const Need*, std::string> obstacles;
  for (auto& [job, prospect] : prospects) {
    const QueuedJob* const head = scheduler.dispatcher().head(job->queue);
    if (job->state == JobState::kBackingOff) {
      prospect.reason = fmt::format("evicted; back in the queue at {}", job->end);
    } else if (is_behind_head(scheduler, *job)) {
      prospect.reason = head->parent == nullptr
                            ? fmt::format("behind job {}", head->id)
                            : fmt::format("behind the growth of job {}", head->parent->id);
    } else {
      std::string& known = obstacles[job->need];
      if (known.empty()) known = obstacle(scheduler, *job);
      prospect.reason = known;
      if (job->need->is_admitted) prospect.reason.insert(0, "admitted, but its pods fit no node: ");
    }
  }
}

Rehearsal::Rehearsal(const Scheduler& original)
    : engine_(original.engine()->snapshot(), original.engine()->settings()),
      scheduler_(original, engine_, [this](JobEvent event, const QueuedJob& job) {
        const bool has_lost = event == JobEvent::kEvicted || event == JobEvent::kTrimmed;
        if (has_lost && std::ranges::count(evicted_, job.id) == 0) evicted_.push_back(job.id);
        if (event != JobEvent::kStarted && event != JobEvent::kResized) return;
        const auto found = unstarted_.extract(event == JobEvent::kStarted ? job.id : -job.id);
        if (found) found.mapped()->start = engine_.now();
      }) {
  scheduler_.dispatcher().on_displaced = [this](const Stranger& stranger, const QueuedJob&) {
    evicted_.insert(evicted_.end(), stranger.bookings.begin(), stranger.bookings.end());
    if (stranger.bookings.empty()) evicted_by_name_.push_back(stranger.name);
  };
}

void Rehearsal::find_starts(Prospects& prospects) {
  for (auto& [job, prospect] : prospects) unstarted_[job->id] = &prospect;
  SchedulerEvents events(scheduler_);
  const bool has_run_dry = run_events(std::array<EventSource*, 1>{&events}, kNoEvent, [&] {
    return !unstarted_.empty() &&
           scheduler_.dispatcher().calendar().effort() < kMaxEffortOfRehearsal;
  });
  for (const auto& [id, prospect] : std::exchange(unstarted_, {})) {
    prospect->is_too_far_ahead = !has_run_dry;
  }
}

Prospects forecast(Scheduler& scheduler, std::span<const QueuedJob* const> jobs) {
  Prospects prospects;
  for (const QueuedJob* const job : jobs) {
    if (job->is_pending()) prospects[job];
    if (job->growth != nullptr) prospects[job->growth];
  }
  if (prospects.empty()) return prospects;
  find_reasons(scheduler, prospects);
  Rehearsal(scheduler).find_starts(prospects);
  return prospects;
}

}  // namespace rq
