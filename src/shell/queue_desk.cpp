#include "shell/queue_desk.hpp"

#include "sched/gang.hpp"
#include "sched/scheduler.hpp"
#include "shell/session.hpp"

namespace rq {
namespace {

/// So that a pass over a deep `conservative` queue stays interactive.
constexpr std::int64_t kReservationsAtPrompt = 100;

QueueConfig with_prompt_defaults(QueueConfig config) {
  for (QueueSpec& queue : config.queues) {
    queue.reservations = queue.reservations.value_or(kReservationsAtPrompt);
  }
  return config;
}

Time next_end_in_children(const Instance& instance) {
  Time next = kHorizon;
  for (const auto& child : instance.children()) {
    const Time own = child->engine().ledger().timetable().first_end_from(0).value_or(kHorizon);
    next = std::min({next, own, next_end_in_children(*child)});
  }
  return next;
}

void advance_children(Instance& instance, Time t) {
  for (const auto& child : instance.children()) {
    for (const JobId id : child->engine().ledger().advance_to(t)) {
      child->history().end(id, "COMPLETED");
    }
    advance_children(*child, t);
  }
}

std::string_view how_it_ended(JobState state) {
  if (state == JobState::kCompleted) return "completed";
  return state == JobState::kTimedOut ? "was stopped at the end of its duration" : "was canceled";
}

std::string after_eviction(const QueuedJob& job) {
  if (job.state == JobState::kFailed) return "was evicted, and failed: it has no retry left";
  if (job.state == JobState::kWaiting) return "was evicted, and is back in the queue";
  return fmt::format("was evicted, and backs off until t={}", job.end);
}

}  // namespace

std::string_view state_name(const QueuedJob& job) {
  // In the order of the enumeration.
  constexpr std::string_view kNames[] = {"WAITING", "BACKOFF", "RUNNING", "COMPLETED",
                                         "TIMEOUT", "FAILED",  "CANCELED"};
  return kNames[static_cast<std::size_t>(job.state)];
}

std::string size_text(const QueuedJob& job) {
  const std::vector<Amount> counts = counts_of(job);
  std::string text;
  for (const auto& [entry, index] : sized_entries(*job.need->request)) {
    text += fmt::format("{}{} of {}", text.empty() ? "" : ", ", counts[index],
                        entry->label.empty() ? entry->type : entry->label);
  }
  return text;
}

QueueDesk::QueueDesk(Session& session)
    : session_(session),
      config_(
          session.options().queue_file.empty()
              ? QueueConfig::single()
              : read_queue_file(session.options().queue_file, session.options().max_file_bytes)) {
  // Without a machine file, the queues may be meant for the machine of a trace.
  if (!session.options().queue_file.empty() && !session.options().load_file.empty()) scheduler();
}

QueueDesk::~QueueDesk() = default;

void QueueDesk::notice_changes_in(const Instance& instance) {
  if (scheduler_ && instance.parent() == nullptr) scheduler_->notice_changes();
}

void QueueDesk::configure(QueueConfig config) {
  if (scheduler_) scheduler_->reconfigure(with_prompt_defaults(config));
  config_ = std::move(config);
}

Scheduler& QueueDesk::scheduler() {
  if (scheduler_) return *scheduler_;
  Scheduler::Listeners listeners{
      .on_job = [this](JobEvent event, const QueuedJob& job) { report(event, job); },
      .on_expired =
          [this](JobId id) {
            session_.root().history().end(id, "COMPLETED");
            print(id, "completed");
          }};
  scheduler_ = std::make_unique<Scheduler>(with_prompt_defaults(config_), session_.root().engine(),
                                           std::move(listeners));
  return *scheduler_;
}

void QueueDesk::submit(const Submission& submission, const std::string& source) {
  next_source_ = source;
  scheduler().submit(submission);
  scheduler().settle();
  const QueueSpec& queue = config_.queues[submission.queue];
  const auto depth = std::ssize(scheduler_->dispatcher().line(submission.queue).in_order());
  if (queue.policy == "conservative" && !queue.reservations && depth > kReservationsAtPrompt &&
      !std::exchange(has_warned_of_depth_, true)) {
    session_.warn(fmt::format(
        "only the first {} jobs in the queue '{}' get reservations; `reservations: all` in the "
        "queue file gives them to all, and is slower",
        kReservationsAtPrompt, queue.name));
  }
}

std::optional<Time> QueueDesk::next_event() {
  const Time next =
      std::min(scheduler().next_event().value_or(kHorizon), next_end_in_children(session_.root()));
  return next < kHorizon ? std::optional(next) : std::nullopt;
}

void QueueDesk::run_until(Time t) {
  scheduler().run_until(t);
  scheduler().settle();
  advance_children(session_.root(), t);
}

bool QueueDesk::is_at_work() const { return scheduler_ && session_.instance().parent() == nullptr; }

bool QueueDesk::owns(JobId id) const {
  return is_at_work() && scheduler_->find(std::abs(id)) != nullptr;
}

bool QueueDesk::cancel(JobId id) {
  if (!owns(id)) return false;
  scheduler_->cancel(id);
  return true;
}

void QueueDesk::check_may_be_cut(JobId id) const {
  if (!owns(id)) return;
  throw Error(fmt::format("job {} was submitted, and stays whole; use `resize` or `cancel`", id));
}

void QueueDesk::check_id_is_unspent(JobId id) const {
  if (!is_at_work() || scheduler_->jobs().empty() || id > scheduler_->jobs().back().id) return;
  throw Error(
      fmt::format("ids up to {} are taken by submitted jobs", scheduler_->jobs().back().id));
}

void QueueDesk::report(JobEvent event, const QueuedJob& job) {
  JobHistory& history = session_.root().history();
  const auto record = [&](std::string_view state) {
    history.add(job.id, {scheduler_->now(), source_of(job.id), 0, state});
  };
  switch (event) {
    case JobEvent::kSubmitted:
      sources_[job.id] = next_source_;
      record("WAITING");
      print(job.id, "joined the queue " + config_.queues[job.queue].name);
      break;
    case JobEvent::kStarted:
      record("");
      print(job.id, job.need->has_ranges ? "started with " + size_text(job) : "started");
      break;
    case JobEvent::kResized:
      print(job.id, "now has " + size_text(job));
      break;
    case JobEvent::kEvicted:
      if (!job.has_ended()) record("WAITING");
      print(job.id, after_eviction(job));
      break;
    case JobEvent::kEnded:
      print(job.id, how_it_ended(job.state));
      break;
  }
  if (job.has_ended()) history.end(job.id, state_name(job));
}

void QueueDesk::print(JobId id, std::string_view what) {
  session_.results().print("INFO: t={}: job {} {}\n", scheduler_->now(), id, printable(what));
}

}  // namespace rq
