#include "sim/cause_recorder.hpp"

#include "engine/engine.hpp"

namespace rq {

CauseRecorder::CauseRecorder(Scheduler& scheduler, std::span<const Capacity> capacity,
                             WaitCauses& causes, bool closes_nodes)
    : scheduler_(scheduler),
      causes_(causes),
      closes_nodes_(closes_nodes),
      heads_(scheduler.config().queues.size()),
      behind_{.totals = std::vector<double>(causes.width)} {
  if (const Engine* const engine = scheduler.engine()) {
    closes_nodes_ |= !engine->graph().down_vertices().empty();
    for (const Capacity& one : capacity) types_.push_back(*engine->graph().find_type(one.type));
  }
}

void CauseRecorder::on_job(JobEvent event, const QueuedJob& job, std::size_t row) {
  if (event == JobEvent::kSubmitted) {
    waiters_.push_back({&job, row});
    joining_.push_back(&job);
  } else if (event == JobEvent::kAdmitted) {
    joining_.push_back(&job);
    has_taken_ = true;
  } else if (event == JobEvent::kStarted) {
    move(waiter_of(job), nullptr);
    has_taken_ = true;
  } else {
    has_freed_ = true;
    if (job.has_ended()) return;
    // The run that was lost, and any back-off after it.
    causes_.of(row)[WaitCauses::kEvicted] += static_cast<double>(job.end - job.window.start);
    joining_.push_back(&job);
  }
}

void CauseRecorder::act(double /*now*/) {
  std::erase_if(joining_, [&](const QueuedJob* job) {
    if (job->state == JobState::kWaiting) move(waiter_of(*job), &clock_for(*job));
    return job->state != JobState::kBackingOff;
  });
  follow_heads();
  roomless_.clear();
  std::erase_if(listed_, [&](Clock* clock) {
    if (clock->jobs == 0) {
      clock->is_listed = clock->is_judged = false;
    } else if (may_have_changed(*clock)) {
      clock->totals[clock->cause] += static_cast<double>(scheduler_.now() - clock->since);
      clock->since = scheduler_.now();
      clock->cause = judge(*clock);
      clock->is_judged = true;
    }
    return !clock->is_listed;
  });
  has_taken_ = has_freed_ = false;
}

CauseRecorder::Clock& CauseRecorder::clock_for(const QueuedJob& job) {
  if (is_behind_head(scheduler_, job)) return behind_;
  const auto [found, is_new] = clocks_.try_emplace(job.need);
  Clock& clock = found->second;
  if (!is_new) return clock;
  clock = {.need = job.need, .queue = job.queue, .totals = std::vector<double>(causes_.width)};
  for (std::size_t i = 0; i < types_.size(); ++i) {
    const auto least =
        std::ranges::find(job.need->least, types_[i], &std::pair<TypeId, Amount>::first);
    if (least == job.need->least.end()) continue;
    const Entry all{.type = scheduler_.engine()->graph().type_name(types_[i]),
                    .count = Count(least->second),
                    .exclusive = true};
    clock.loose_parts.emplace_back(
        i, Query({.source = "", .resources = {all}, .constraint = job.need->request->constraint}));
  }
  return clock;
}

void CauseRecorder::move(Waiter& waiter, Clock* clock) {
  if (clock == waiter.clock) return;
  const std::span<double> seconds = causes_.of(waiter.row);
  const auto add_reading = [&](const Clock& of, double sign) {
    for (std::size_t cause = 0; cause < seconds.size(); ++cause) {
      seconds[cause] += sign * of.totals[cause];
    }
    seconds[of.cause] += sign * static_cast<double>(scheduler_.now() - of.since);
  };
  if (Clock* const old = std::exchange(waiter.clock, clock)) {
    add_reading(*old, 1);
    --old->jobs;
  }
  if (clock == nullptr) return;
  add_reading(*clock, -1);
  ++clock->jobs;
  if (clock == &behind_ || std::exchange(clock->is_listed, true)) return;
  const auto counts = [](const Clock* one) -> const auto& { return one->need->size.counts; };
  listed_.insert(std::ranges::upper_bound(listed_, counts(clock), {}, counts), clock);
}

void CauseRecorder::follow_heads() {
  for (std::size_t queue = 0; queue < heads_.size(); ++queue) {
    if (scheduler_.policy(queue).lets_jobs_pass()) continue;
    const QueuedJob* const head = scheduler_.dispatcher().head(queue);
    if (head == heads_[queue]) continue;
    for (const QueuedJob* const job : {std::exchange(heads_[queue], head), head}) {
      if (job != nullptr && job->state == JobState::kWaiting) {
        move(waiter_of(*job), &clock_for(*job));
      }
    }
  }
}

bool CauseRecorder::has_quotas(std::size_t queue) const {
  Dispatcher& dispatcher = scheduler_.dispatcher();
  return dispatcher.controller(queue) != nullptr || dispatcher.calendar().quotas().limits(queue);
}

/// What fits still does until something is taken, and what is short is until something is freed.
bool CauseRecorder::may_have_changed(const Clock& clock) const {
  if (!clock.is_judged) return true;
  if (has_quotas(clock.queue)) {
    return has_taken_ || has_freed_;
  }
  return (has_taken_ && clock.cause != WaitCauses::kShortage) ||
         (has_freed_ && clock.cause != WaitCauses::kReservation);
}

/// Spares the search where there was no room and nothing has been freed, or a smaller need has
/// none.
Obstacle::Kind CauseRecorder::obstacle_for(const Clock& clock) {
  const Size& size = clock.need->size;
  if (!has_quotas(clock.queue)) {
    const auto is_within = [&](const Size& other) {
      return other.family == size.family &&
             std::ranges::equal(other.counts, size.counts, std::less_equal());
    };
    const bool had_none = clock.is_judged && clock.cause >= WaitCauses::kFragmentation;
    if ((had_none && !has_freed_) || std::ranges::any_of(roomless_, is_within)) {
      return Obstacle::kNoRoom;
    }
  }
  const Obstacle::Kind kind = obstacle_to(scheduler_, clock.queue, *clock.need).kind;
  if (kind == Obstacle::kNoRoom && size.family != 0) roomless_.push_back(size);
  return kind;
}

std::size_t CauseRecorder::judge(const Clock& clock) {
  const Obstacle::Kind kind = obstacle_for(clock);
  if (kind == Obstacle::kQuota) return WaitCauses::kQuota;
  if (kind == Obstacle::kReservation) return WaitCauses::kReservation;
  Engine* const engine = scheduler_.engine();
  if (engine == nullptr) return WaitCauses::kShortage;
  const bool may_use_all = !closes_nodes_ && !clock.need->request->constraint;
  for (const auto& [type, part] : clock.loose_parts) {
    if (engine->ledger().is_short_of(types_[type], part.request().resources[0].count.min()) ||
        (!may_use_all && !engine->has_room(part, Window::from(scheduler_.now(), 1)))) {
      return WaitCauses::kShortage + type;
    }
  }
  return WaitCauses::kFragmentation;
}

}  // namespace rq
