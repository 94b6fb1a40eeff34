#include "sim/outage_events.hpp"

#include "engine/engine.hpp"

namespace rq {

OutageEvents::OutageEvents(Scheduler& scheduler, Time origin, Amount cores,
                           std::span<const Closure> closures, std::function<void()> on_change)
    : scheduler_(scheduler),
      origin_(origin),
      working_cores_(cores),
      on_change_(std::move(on_change)) {
  for (const Closure& closure : closures) {
    const Window window{std::max(closure.window.start - origin, scheduler.now()),
                        closure.window.end >= kHorizon
                            ? kHorizon
                            : std::min(closure.window.end - origin, kHorizon)};
    if (window.start >= window.end) continue;
    if (closure.kind == Outage::Kind::kMaintenance) book(closure, window);
    steps_.push_back({window.start, true, window, &closure});
    if (window.end < kHorizon) steps_.push_back({window.end, false, window, &closure});
  }
  std::ranges::stable_sort(steps_, {},
                           [](const Step& step) { return std::pair(step.time, step.closes); });
}

void OutageEvents::book(const Closure& closure, Window window) {
  Engine* const engine = scheduler_.engine();
  if (engine == nullptr) return scheduler_.withhold(closure.cores, window);
  std::vector<Claim> claims;
  claims.reserve(closure.vertices.size());
  for (const VertexId v : closure.vertices) {
    claims.push_back({v, engine->graph().kind(v).size, true, true});
  }
  engine->hold(engine->take_job_id(), {window, engine->placement_of(claims)});
}

void OutageEvents::act(double now) {
  if (next_event() > now) return;
  while (next_event() <= now) {
    const Step& step = steps_[next_++];
    if (Engine* const engine = scheduler_.engine()) {
      take_nodes(step, *engine);
    } else {
      take_cores(step);
    }
  }
  scheduler_.notice_changes();
  on_change_();
}

void OutageEvents::take_nodes(const Step& step, Engine& engine) {
  const Closure& closure = *step.closure;
  if (closure.kind == Outage::Kind::kMaintenance) return;
  for (const VertexId v : closure.vertices) engine.set_down(v, step.closes);
  if (!step.closes || closure.kind != Outage::Kind::kDown) return;
  for (const QueuedJob* const job : running()) {
    const Placement& held = engine.ledger().find(job->id)->placement;
    const auto is_held = [&](VertexId v) {
      return held.reaches(engine.tree(), engine.tree().place_of(v));
    };
    if (std::ranges::any_of(closure.vertices, is_held)) scheduler_.evict(job->id);
  }
}

void OutageEvents::take_cores(const Step& step) {
  const Closure& closure = *step.closure;
  if (closure.kind != Outage::Kind::kDrain) {
    working_cores_ += step.closes ? -closure.cores : closure.cores;
  }
  if (!step.closes || closure.kind == Outage::Kind::kMaintenance) return;
  scheduler_.withhold(closure.cores, step.window);
  if (closure.kind != Outage::Kind::kDown) return;
  const std::vector<const QueuedJob*> jobs = running();
  Amount busy = 0;
  for (const QueuedJob* const job : jobs) busy += job->need->cores;
  for (auto job = jobs.begin(); job != jobs.end() && busy > working_cores_; ++job) {
    busy -= (*job)->need->cores;
    scheduler_.evict((*job)->id);
  }
}

std::vector<const QueuedJob*> OutageEvents::running() const {
  std::vector<const QueuedJob*> jobs;
  for (const auto& [end, stamp, job] : scheduler_.dispatcher().running()) {
    if (end > scheduler_.now()) jobs.push_back(job);
  }
  std::ranges::sort(jobs, std::greater(),
                    [](const QueuedJob* job) { return std::pair(job->window.start, job->stamp); });
  return jobs;
}

}  // namespace rq
