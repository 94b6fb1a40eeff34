// The clock, and what falls due. What users ask of single jobs is in scheduler_jobs.cpp.
#include "sched/scheduler.hpp"

#include "engine/engine.hpp"

namespace rq {
namespace {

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
  dispatcher_.on_displaced = std::move(listeners.on_displaced);
  start_controllers();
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
  start_controllers();
}

Scheduler::Scheduler(const Scheduler& original, Engine& twin, JobListener listener)
    : config_(original.config_),
      engine_(&twin),
      on_expired_([](JobId) {}),
      dispatcher_(original.dispatcher_, config_, twin, std::move(listener)),
      families_(original.families_),
      turns_(original.turns_) {
  start_controllers();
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

void Scheduler::start_controllers() {
  Dispatcher::Controllers controllers;
  for (const auto& [name, system] : config_.systems) controllers[name] = system->control(*this);
  dispatcher_.set_controllers(std::move(controllers));
  if (config_.systems.empty()) return;
  for (QueuedJob& job : jobs_) {
    QueueController* const controller = dispatcher_.controller(job.queue);
    if (controller == nullptr || job.has_ended() || job.state == JobState::kBackingOff) continue;
    controller->adopt(job);
    if (job.growth != nullptr) controller->adopt(*job.growth);
  }
}

void Scheduler::notice_strangers() {
  start_controllers();
  notice_changes();
}

void Scheduler::reconfigure(QueueConfig config) {
  for (const QueuedJob& job : jobs_) {
    const QueueSpec& queue = config.queues[job.queue];
    if (job.has_ended() || queue.system == config_.queues[job.queue].system) continue;
    throw Error(queue.source, queue.line,
                "the queue " + quote_briefly(queue.name) + " has jobs, and must stay of its kind");
  }
  const Accounts checked(config, dispatcher_.calendar().supply());
  config_ = std::move(config);
  if (jobs_.empty()) needs_.clear();
  start_controllers();
  dispatcher_.note_new_queues();
  cycle_.add_queues(jobs_.empty());
  settle();
}

void Scheduler::notice_new_machine() {
  dispatcher_.calendar().supply().notice_changes();
  for (auto& [key, need] : needs_) bound_units(need);
  for (auto& [need, growth] : growths_) need.cheapest.reset();
  start_controllers();
  notice_changes();
}

void Scheduler::notice_changes() {
  if (engine_ == nullptr) {
    dispatcher_.note_new_room();
    return settle();
  }
  const Ledger& ledger = engine_->ledger();
  const std::size_t old_size = std::exchange(graph_size_, engine_->graph().size());
  for (QueuedJob* const job : jobs_in(dispatcher_.reserved())) {
    const Booking* const booking = ledger.find(job->id);
    if (graph_size_ < old_size || booking == nullptr ||
        !engine_->is_usable(*job->need->quorum, booking->placement)) {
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
      dispatcher_.request_cycle();
    } else if (dispatcher_.next_review() <= now()) {
      for (std::size_t queue = 0; queue < config_.queues.size(); ++queue) {
        if (dispatcher_.line(queue).head() != nullptr) dispatcher_.review_order(queue);
      }
    } else if (QueuedJob* const returning = dispatcher_.due(dispatcher_.backing_off())) {
      cycle_.arrive(*returning);
    } else if (QueuedJob* const promised = dispatcher_.due(dispatcher_.reserved())) {
      dispatcher_.start(*promised);
      // The next in line may never have been considered.
      const QueuedJob* const head = dispatcher_.line(promised->queue).head();
      if (head != nullptr && head->planned_at == 0) dispatcher_.request_cycle();
    } else if (!dispatcher_.wants_cycle()) {
      return;
    }
    cycle_.run();
  }
}

std::optional<Time> Scheduler::next_event() const {
  Time next = std::max(dispatcher_.next_review(), now());
  for (const Dispatcher::Agenda* agenda :
       {&dispatcher_.running(), &dispatcher_.reserved(), &dispatcher_.backing_off()}) {
    if (!agenda->empty()) next = std::min(next, std::get<Time>(*agenda->begin()));
  }
  if (engine_ != nullptr) {
    next = std::min(next, engine_->ledger().timetable().first_end_from(now() + 1).value_or(next));
  }
  return next < kHorizon ? std::optional(next) : std::nullopt;
}

void Scheduler::set_clock(Time t) {
  dispatcher_.set_now(t);
  if (engine_ == nullptr) return;
  for (const JobId id : engine_->advance_to(t)) {
    if (id < 0 || find(id) != nullptr) continue;
    dispatcher_.note_new_room();
    on_expired_(id);
  }
}

}  // namespace rq
