// Goes on where another scheduler stopped. What can be told from the engine's bookings is.
#include <fmt/core.h>

#include <algorithm>

#include "engine/engine.hpp"
#include "sched/gang.hpp"
#include "sched/scheduler.hpp"

namespace rq {
namespace {

void expect_of(const QueuedJob& job, bool holds, std::string_view otherwise) {
  if (!holds) throw Error(fmt::format("job {} {}", job.id, otherwise));
}

bool is_negative(Amount count) { return count < 0; }

void expect_counts(const QueuedJob& job, const Request& request) {
  expect_of(job,
            job.counts.size() == entries_of(request).size() &&
                std::ranges::none_of(job.counts, is_negative),
            "has counts that are not those of its request");
}

}  // namespace

Scheduler::Progress Scheduler::progress() const {
  return {turns_,
          dispatcher_.counters(),
          dispatcher_.orders().history(),
          {dispatcher_.departed.begin(), dispatcher_.departed.end()}};
}

std::optional<AwardRecord> Scheduler::award_of(const QueuedJob& job) const {
  const QueueController* const controller = dispatcher_.controller(job.queue);
  if (!job.award || controller == nullptr) return std::nullopt;
  return controller->record_of(job);
}

void Scheduler::resume(const Progress& progress) {
  turns_ = progress.turns;
  dispatcher_.resume(progress.counters);
  dispatcher_.orders().resume(progress.orders);
  dispatcher_.departed.insert(progress.departed.begin(), progress.departed.end());
  start_controllers();
}

const Need* Scheduler::resume_need(const Request& request, std::size_t queue, Amount cores) {
  Need& need = known_need(request, queue, false);
  need.cores = cores;
  return &need;
}

void Scheduler::resume(QueuedJob job, const std::optional<AwardRecord>& award) {
  expect_of(job, jobs_.empty() || jobs_.back().id < job.id, "is out of order");
  if (!job.counts.empty()) expect_counts(job, *job.need->request);
  take_up(jobs_.emplace_back(std::move(job)), award);
}

void Scheduler::resume_growth(QueuedJob growth, Amount cores,
                              const std::optional<AwardRecord>& award) {
  QueuedJob* const job = jobs_.empty() ? nullptr : &jobs_.back();
  expect_of(growth,
            job != nullptr && growth.id == -job->id && job->state == JobState::kRunning &&
                job->growth == nullptr && growth.state == JobState::kWaiting,
            "is the wish of no running job");
  const Request& request = *job->need->request;
  expect_counts(growth, request);
  const std::vector<Amount> before = counts_of(*job);
  const std::size_t grown = std::ranges::mismatch(before, growth.counts).in1 - before.begin();
  expect_of(growth, grown < before.size() && growth.counts[grown] > before[grown],
            "wishes for nothing");
  Need more = need_to_grow(*engine_, request, before, grown, growth.counts[grown] - before[grown],
                           engine_->ledger().find(job->id)->placement);
  more.cores = cores;
  auto& [need, wish] = growths_.emplace_back(std::move(more), std::move(growth));
  wish.need = &need;
  wish.parent = job;
  job->growth = &wish;
  take_up(wish, award);
}

void Scheduler::take_up(QueuedJob& job, const std::optional<AwardRecord>& award) {
  expect_of(job, dispatcher_.orders().knows(job.owner), "has no owner");
  QueueController* const controller = dispatcher_.controller(job.queue);
  expect_of(job, controller != nullptr ? award || job.state != JobState::kRunning : !award,
            "does not agree with its queue on its admission");
  if (award) {
    expect_of(job, std::ranges::none_of(award->counts, is_negative), "has counts below 0");
    controller->restore_award(job, *award);
    job.award_stamp = award->stamp;
  }
  if (job.has_ended()) return;
  const Booking* const booking = engine_->ledger().find(job.id);
  job.is_reserved = job.state == JobState::kWaiting && booking != nullptr;
  const bool holds = job.is_reserved || job.state == JobState::kRunning;
  expect_of(job, holds ? booking != nullptr && booking->window == job.window : booking == nullptr,
            "does not agree with its booking");
  expect_of(job, job.state != JobState::kRunning || (job.end > now() && job.end <= job.window.end),
            "ends outside its booking");
  if (holds) dispatcher_.recount(job, *booking);
  dispatcher_.adopt(job);
}

}  // namespace rq
