// The clock and the passes. What users ask of single jobs is in scheduler_jobs.cpp.

#include "sched/scheduler.hpp"

#include <algorithm>

#include "engine/engine.hpp"

namespace rq {
namespace {

/// Whether nothing in a placement has gone down, or stopped meeting the job's constraint.
bool is_still_usable(const Engine& engine, const Need& need, const Placement& placement) {
  const Graph& graph = engine.graph();
  const NodeFilter* const constraint = need.quorum->request().constraint.get();
  for (const Cut& cut : placement.cuts) {
    if ((engine.ledger().holds().down(cut.word) & cut.shown) != 0) return false;
    for (const unsigned bit : Bits{constraint == nullptr ? 0 : cut.shown}) {
      const VertexId v = engine.tree().vertex_at({cut.word, bit});
      if (graph.type(v) == kNode && !constraint->admits(graph, v)) return false;
    }
  }
  return true;
}

std::vector<QueuedJob*> jobs_in(const Dispatcher::Agenda& agenda) {
  std::vector<QueuedJob*> jobs;
  jobs.reserve(agenda.size());
  for (const auto& item : agenda) jobs.push_back(std::get<QueuedJob*>(item));
  return jobs;
}

}  // namespace

Scheduler::Scheduler(QueueConfig config, Engine& engine, Listeners listeners)
    : config_(std::move(config)),
      engine_(&engine),
      on_expired_(std::move(listeners.on_expired)),
      dispatcher_(config_, make_engine_supply(engine), engine_, std::move(listeners.on_job)),
      graph_size_(engine.graph().size()) {
  dispatcher_.set_now(engine.now());
  make_policies();
}

Scheduler::Scheduler(QueueConfig config, Amount cores, Listeners listeners)
    : config_(std::move(config)),
      cores_(cores),
      dispatcher_(config_, make_core_count(cores), nullptr, std::move(listeners.on_job)) {
  for (const QueueSpec& queue : config_.queues) {
    if (!queue.nodes) continue;
    throw Error(queue.source, queue.line,
                "the queue " + quote_briefly(queue.name) +
                    " selects nodes, which a count of cores does not have");
  }
  make_policies();
}

Scheduler::Scheduler(const Scheduler& original, Engine& twin, JobListener listener)
    : config_(original.config_),
      engine_(&twin),
      on_expired_([](JobId) {}),
      dispatcher_(original.dispatcher_, twin, std::move(listener)) {
  make_policies();
  for (const QueuedJob& job : original.jobs_) {
    if (job.has_ended()) continue;
    QueuedJob& copy = jobs_.emplace_back(job);
    dispatcher_.adopt(copy);
    if (job.growth == nullptr) continue;
    copy.growth = &growths_.emplace_back(Need(), *job.growth).second;
    copy.growth->parent = &copy;
    dispatcher_.adopt(*copy.growth);
  }
}

void Scheduler::make_policies() {
  for (const QueueSpec& queue : std::span(config_.queues).subspan(policies_.size())) {
    policies_.push_back(make_queue_policy(queue.policy, dispatcher_, policies_.size()));
  }
}

void Scheduler::reconfigure(QueueConfig config) {
  const Accounts checked(config, dispatcher_.calendar().supply());
  config_ = std::move(config);
  if (jobs_.empty()) {
    policies_.clear();
    needs_.clear();
  }
  dispatcher_.note_new_queues();
  make_policies();
  settle();
}

void Scheduler::notice_changes() {
  const Ledger& ledger = engine_->ledger();
  const std::size_t old_size = std::exchange(graph_size_, engine_->graph().size());
  for (QueuedJob* const job : jobs_in(dispatcher_.reserved())) {
    const Booking* const booking = ledger.find(job->id);
    if (graph_size_ < old_size || booking == nullptr ||
        !is_still_usable(*engine_, *job->need, booking->placement)) {
      dispatcher_.unreserve(*job);
    }
  }
  if (graph_size_ != old_size) {
    for (QueuedJob* const job : jobs_in(dispatcher_.running())) dispatcher_.review(*job);
  }
  dispatcher_.note_new_room();
  settle();
}

void Scheduler::settle() {
  while (true) {
    if (QueuedJob* const ending = dispatcher_.due(dispatcher_.running())) {
      const bool is_cut_short = ending->runtime > ending->estimate;
      dispatcher_.finish(*ending, is_cut_short ? JobState::kTimedOut : JobState::kCompleted);
    } else if (dispatcher_.ends_are_due()) {
      dispatcher_.request_pass();
    } else if (QueuedJob* const returning = dispatcher_.due(dispatcher_.backing_off())) {
      admit(*returning);
    } else if (QueuedJob* const promised = dispatcher_.due(dispatcher_.reserved())) {
      dispatcher_.start(*promised);
      // The next in line may never have been considered.
      const QueuedJob* const head = dispatcher_.line(promised->queue).head();
      if (head != nullptr && head->planned_at == 0) dispatcher_.request_pass();
    } else if (!dispatcher_.wants_pass()) {
      return;
    }
    run_wanted_passes();
  }
}

std::optional<Time> Scheduler::next_event() const {
  Time next = kHorizon;
  for (const Dispatcher::Agenda* agenda :
       {&dispatcher_.running(), &dispatcher_.reserved(), &dispatcher_.backing_off()}) {
    if (!agenda->empty()) next = std::min(next, std::get<Time>(*agenda->begin()));
  }
  if (engine_ != nullptr) {
    next = std::min(next, engine_->ledger().timetable().first_end_from(now() + 1).value_or(next));
  }
  return next < kHorizon ? std::optional(next) : std::nullopt;
}

void Scheduler::run_until(Time t) {
  while (now() < t) {
    settle();
    set_clock(std::min(t, next_event().value_or(t)));
  }
}

void Scheduler::set_clock(Time t) {
  dispatcher_.set_now(t);
  if (engine_ == nullptr) return;
  for (const JobId id : engine_->ledger().advance_to(t)) {
    if (id < 0 || find(id) != nullptr) continue;
    dispatcher_.note_new_room();
    on_expired_(id);
  }
}

void Scheduler::admit(QueuedJob& job) {
  dispatcher_.enqueue(job);
  policies_[job.queue]->arrive(job);
  run_wanted_passes();
}

void Scheduler::run_wanted_passes() {
  while (dispatcher_.wants_pass()) run_pass();
}

void Scheduler::run_pass() {
  dispatcher_.begin_pass();
  const auto head_of = [&](std::size_t queue) { return dispatcher_.line(queue).head(); };
  open_queues_.clear();
  blocked_queues_.clear();
  for (std::size_t queue = 0; queue < policies_.size(); ++queue) {
    if (head_of(queue) != nullptr) open_queues_.push_back(queue);
  }

  // An eviction frees room and refills lines, so the pass is then begun again.
  while (!open_queues_.empty() && !dispatcher_.wants_pass()) {
    const auto best = std::ranges::min_element(open_queues_, GoesBefore(), head_of);
    QueuedJob& head = *head_of(*best);
    const bool has_started = policies_[*best]->start_head(head);
    if (!has_started) {
      policies_[*best]->reserve(head);
      blocked_queues_.push_back(*best);
    }
    if (!has_started || head_of(*best) == nullptr) open_queues_.erase(best);
  }
  for (const std::size_t queue : blocked_queues_) {
    if (!dispatcher_.wants_pass()) policies_[queue]->backfill();
  }
}

}  // namespace rq
