#include "sim/forecast.hpp"

#include <fmt/core.h>

#include "engine/explain.hpp"
#include "sched/gang.hpp"

namespace rq {
namespace {

/// In the calendar's measure.
constexpr std::uint64_t kMaxEffortOfRehearsal = 8'000'000;

/// What keeps a job from starting, apart from its place in line.
std::string obstacle(Scheduler& scheduler, const QueuedJob& job) {
  Calendar& calendar = scheduler.dispatcher().calendar();
  const Window instant = Window::from(scheduler.now(), 1);
  std::string objection = calendar.quota_objection(job.queue, *job.need, instant);
  if (!objection.empty()) return objection;
  if (calendar.supply().fit(*job.need, instant)) {
    return "it would delay a job that has a reservation";
  }
  Request request = job.need->quorum->request();
  request.duration = 1;
  Engine& engine = *scheduler.engine();
  return reason_for_refusal(engine, *quiet_query(engine, std::move(request)));
}

void find_reasons(Scheduler& scheduler, Prospects& prospects) {
  std::unordered_map<const Need*, std::string> obstacles;
  for (auto& [job, prospect] : prospects) {
    const QueuedJob* const head = scheduler.dispatcher().line(job->queue).head();
    if (job->state == JobState::kBackingOff) {
      prospect.reason = fmt::format("evicted; back in the queue at {}", job->end);
    } else if (job != head && !scheduler.policy(job->queue).lets_jobs_pass()) {
      prospect.reason = head->parent == nullptr
                            ? fmt::format("behind job {}", head->id)
                            : fmt::format("behind the growth of job {}", head->parent->id);
    } else {
      std::string& known = obstacles[job->need];
      if (known.empty()) known = obstacle(scheduler, *job);
      prospect.reason = known;
    }
  }
}

/// An engine that answers as this one does. Equal graphs have equal trees, so placements carry
/// over.
std::unique_ptr<Engine> twin_of(const Engine& engine) {
  auto twin = std::make_unique<Engine>(engine.graph(), engine.inherited_settings());
  Ledger& ledger = twin->ledger();
  ledger.advance_to(engine.now());
  for (const auto& [id, booking] : engine.ledger().bookings()) ledger.book(id, booking);
  for (BranchId b = Tree::kTop + 1; b < engine.tree().outside(); ++b) {
    const Amount weight = engine.ledger().weights().of(b);
    if (ledger.weights().of(b) != weight) ledger.set_weight(b, weight);
  }
  return twin;
}

/// Runs a copy of the queues ahead, so that the answer is that of the policies themselves.
void find_starts(const Scheduler& scheduler, Prospects& prospects) {
  std::unordered_map<JobId, Prospect*> unknown;
  for (auto& [job, prospect] : prospects) unknown[job->id] = &prospect;
  const std::unique_ptr<Engine> twin = twin_of(*scheduler.engine());
  Scheduler rehearsal(scheduler, *twin, [&](JobEvent event, const QueuedJob& job) {
    if (event != JobEvent::kStarted && event != JobEvent::kResized) return;
    const auto found = unknown.extract(event == JobEvent::kStarted ? job.id : -job.id);
    if (found) found.mapped()->start = twin->now();
  });
  while (!unknown.empty() && rehearsal.dispatcher().calendar().effort() < kMaxEffortOfRehearsal) {
    const std::optional<Time> next = rehearsal.next_event();
    if (!next) return;
    rehearsal.run_until(*next);
    rehearsal.settle();
  }
}

}  // namespace

Prospects forecast(Scheduler& scheduler, std::span<const QueuedJob* const> jobs) {
  Prospects prospects;
  for (const QueuedJob* const job : jobs) {
    if (job->is_pending()) prospects[job];
    if (job->growth != nullptr) prospects[job->growth];
  }
  if (prospects.empty()) return prospects;
  find_reasons(scheduler, prospects);
  find_starts(scheduler, prospects);
  return prospects;
}

}  // namespace rq
