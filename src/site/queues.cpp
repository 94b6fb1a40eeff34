// Submits and resizes jobs, and keeps the job table in step with the scheduler.
#include "site/queues.hpp"

#include <fmt/core.h>

#include "kube/queues.hpp"
#include "sched/gang.hpp"
#include "site/slurm_site.hpp"
#include "site/sources.hpp"

namespace rq {
namespace {

constexpr std::int64_t kInteractiveDepth = 100;

std::string_view how_it_ended(JobState state) {
  if (state == JobState::kCompleted) return "completed";
  return state == JobState::kTimedOut ? "was stopped at the end of its duration" : "was canceled";
}

std::string after_eviction(const QueuedJob& job) {
  if (job.state == JobState::kFailed) return "was evicted, and failed: it has no retry left";
  if (job.state == JobState::kWaiting) return "was evicted, and is back in the queue";
  return fmt::format("was evicted, and backs off until t={}", job.end);
}

const QueuedJob& submitted_job(const Scheduler& scheduler, JobId id) {
  if (const QueuedJob* const job = scheduler.find(id)) return *job;
  throw NoSuchJob(fmt::format("no job {} was submitted", id));
}

}  // namespace

QueueConfig with_interactive_depth(QueueConfig config) {
  for (QueueSpec& queue : config.queues) {
    queue.reservations = queue.reservations.value_or(kInteractiveDepth);
  }
  return config;
}

void doubt_growth(const QueueSpec& queue, const Request& request, Warnings& doubts) {
  if (queue.system.empty() && queue.quotas.empty() && !queue.nodes) return;
  doubts.push_back(fmt::format(
      "{}: the queue {} is not asked about other nodes; try `add-nodes` and then `check`",
      request.source, quote_briefly(queue.name)));
}

std::string_view state_name(const QueuedJob& job) {
  // In the order of the enumeration.
  constexpr std::string_view kNames[] = {"WAITING", "BACKOFF", "RUNNING", "COMPLETED",
                                         "TIMEOUT", "FAILED",  "CANCELED"};
  return kNames[static_cast<std::size_t>(job.state)];
}

std::string counts_text(const QueuedJob& job) {
  const std::vector<Amount> counts = counts_of(job);
  std::string text;
  for (const auto& [entry, index] : sized_entries(*job.need->request)) {
    text += fmt::format("{}{} of {}", text.empty() ? "" : ", ", counts[index],
                        entry->label.empty() ? entry->type : entry->label);
  }
  return text;
}

Site::Route::Route(std::shared_ptr<const QueueConfig> queues, const Request& request,
                   const QueueChoice& choice)
    : config(std::move(queues)) {
  submission.estimate = request.duration;
  submission.user = choice.user;
  submission.account = choice.account;
  if (choice.queue) submission.queue = config->queue_index(*choice.queue);
  if (choice.priority) submission.priority = config->priority(*choice.priority);
  try {
    if (!choice.queue) submission.queue = config->queue_index(request.queue);
    if (!choice.priority) submission.priority = config->priority(request.priority);
  } catch (const Error& error) {
    fault = error.what();
  }
}

bool Site::is_submitted(JobId id) const {
  return (scheduler_ && scheduler_->find(std::abs(id)) != nullptr) ||
         (slurm_ && slurm_->has_job(id));
}

Scheduler& Site::scheduler() {
  if (parent_ != nullptr) {
    throw Error("the queues belong to the first instance; go back to it with `instance use /`");
  }
  if (scheduler_) return *scheduler_;
  engine_.purge();
  const auto on_job = [this](JobEvent event, const QueuedJob& job) { record(event, job); };
  const auto on_expired = [this](JobId id) {
    if (slurm_ && slurm_->has_job(id)) return;
    jobs_.end(id, "COMPLETED");
    events_.push_back({engine_.now(), id, "ended", "completed"});
  };
  const auto on_displaced = [this](const Stranger& stranger, const QueuedJob& by) {
    record_eviction(stranger, by);
  };
  scheduler_ = std::make_unique<Scheduler>(with_interactive_depth(queues_), engine_,
                                           Scheduler::Listeners{on_job, on_expired, on_displaced});
  return *scheduler_;
}

void Site::declare_queues(QueueConfig config) {
  if (scheduler_) scheduler_->reconfigure(with_interactive_depth(config));
  queues_ = std::move(config);
}

std::shared_ptr<const QueueConfig> Site::queues_with(const kube::Catalog* catalog,
                                                     std::span<const std::string> files,
                                                     Warnings& warnings) const {
  // It owns nothing, so that thousands of queues are not copied for each job.
  if (catalog == nullptr) return {std::shared_ptr<void>(), &queues_};
  const auto config = std::make_shared<QueueConfig>(queues_);
  kube::add_new_queues(*catalog, files, *config, warnings);
  return config;
}

void Site::record_eviction(const Stranger& stranger, const QueuedJob& by) {
  const JobId evictor = std::abs(by.id);
  if (stranger.bookings.empty()) {
    events_.push_back({engine_.now(), evictor, "evicts", "evicts the Workload " + stranger.name});
  }
  for (const JobId id : stranger.bookings) {
    events_.push_back({engine_.now(), id, "evicted",
                       fmt::format("({}) was evicted for job {}", jobs_.at(id).name, evictor)});
    jobs_.end(id, "EVICTED");
  }
}

void Site::record(JobEvent event, const QueuedJob& job) {
  const auto add = [&](std::string_view kind, std::string_view text) {
    events_.push_back({engine_.now(), job.id, kind, std::string(text)});
  };
  switch (event) {
    case JobEvent::kSubmitted:
      jobs_.add(job.id, std::move(arriving_));
      add("submitted", "joined the queue " + queues_.queues[job.queue].name);
      break;
    case JobEvent::kAdmitted:
      return add("admitted", "was admitted and holds its quota, but its pods fit no node");
    case JobEvent::kTrimmed:
      return add("trimmed", "lost those pods to another job, and waits to have them again");
    case JobEvent::kStarted:
      add("started", job.need->has_ranges ? "started with " + counts_text(job) : "started");
      break;
    case JobEvent::kResized:
      return add("resized", "now has " + counts_text(job));
    case JobEvent::kEvicted:
      add("evicted", after_eviction(job));
      break;
    case JobEvent::kEnded:
      add("ended", how_it_ended(job.state));
  }
  if (job.has_ended()) return jobs_.end(job.id, state_name(job));
  jobs_.at(job.id).start = engine_.now();
  jobs_.at(job.id).state = job.is_pending() ? "WAITING" : "";
}

Notes Site::with_events(Notes notes) {
  notes.events = std::exchange(events_, {});
  return notes;
}

Notes Site::settled(Notes notes) {
  if (scheduler_) scheduler_->notice_changes();
  if (slurm_) slurm_->settle();
  return with_events(std::move(notes));
}

QueueResult Site::submit(const Jobspec& jobspec, const QueueChoice& choice, Time runtime) {
  Scheduler& queues = scheduler();
  if (slurm_) return slurm_->submit(jobspec, choice, runtime);
  const JobspecCache::Parsed parsed = jobspecs_.get(jobspec);
  const auto source = [&] { return request_source(jobspecs_.text_of(jobspec), jobspec.sbatch); };
  const Request& request = parsed.query->request();
  Notes notes;
  Route route(queues_with(parsed.catalog.get(), {&request.source, 1}, notes.warnings), request,
              choice);
  if (!route.fault.empty()) throw Error(jobspec.name, 0, route.fault);
  engine_.shape_of(*parsed.query);
  refuse_if_in_doubt(*parsed.query);
  if (const Warnings& doubts = route.queue().doubts; !doubts.empty()) {
    throw Error(jobspec.name, 0,
                fmt::format("it is unknown what the queue '{}' would do with it: {}",
                            route.queue().name, doubts.front()));
  }
  notes.request_warnings = parsed.query->warnings();
  if (parsed.catalog) {
    // As applying the manifest would, even if its workload is then refused.
    declare_queues(*route.config);
    sources_->add(source());
    jobspecs_.use_catalog(parsed.catalog);
  }

  const QueueSpec& queue = route.queue();
  Submission& submission = route.submission;
  submission.runtime = runtime;
  try {
    submission.need = queues.need_for(for_a_queue(request), submission.queue);
  } catch (const Refusal& refusal) {
    throw Error(jobspec.name, 0,
                fmt::format("refused, since it can never run in the queue '{}': {}", queue.name,
                            refusal.what()));
  }
  if (!sources_->of_needs.contains(submission.need)) {
    if (!parsed.catalog) sources_->add(source());
    sources_->of_needs[submission.need] = sources_->last();
  }
  arriving_ = {.start = 0, .source = jobspec.name, .name = request.name, .is_submitted = true};
  const QueuedJob& job = queues.submit(submission);
  queues.settle();

  const auto depth = std::ssize(queues.dispatcher().line(submission.queue).in_order());
  if (queue.policy == "conservative" && !queue.reservations && depth > kInteractiveDepth &&
      !std::exchange(has_warned_of_depth_, true)) {
    notes.warnings.push_back(fmt::format(
        "only the first {} jobs in the queue '{}' get reservations; `reservations: all` in the "
        "queue file gives them to all, and is slower",
        kInteractiveDepth, queue.name));
  }
  return {with_events(std::move(notes)), engine_.now(), job.id, state_name(job), &job};
}

QueueResult Site::resize(JobId id, Amount count, bool is_relative, std::string_view label) {
  if (slurm_) throw Error("the jobs of a Slurm cluster cannot be resized");
  const QueuedJob& job = submitted_job(scheduler(), id);
  if (is_relative) {
    const Amount present = counts_of(job)[sized_entry(*job.need->request, label).index];
    count = count > 0 ? saturating_add(present, count) : present + count;
  }
  scheduler_->resize(id, count, label);
  return {with_events(), engine_.now(),
          job.id,        state_name(job),
          &job,          job.growth == nullptr ? std::nullopt : std::optional(count)};
}

QueueList Site::forecast(std::span<const JobId> ids) {
  if (slurm_) return slurm_->queue(ids, true);
  QueueList list = queue(ids);
  if (ids.empty()) {
    std::erase_if(list.jobs, [](const QueuedJob* job) { return !job->is_pending(); });
  }
  return list;
}

QueueList Site::queue(std::span<const JobId> ids) {
  if (slurm_) return slurm_->queue(ids, false);
  Scheduler& queues = scheduler();
  std::vector<const QueuedJob*> jobs;
  for (const JobId id : ids) jobs.push_back(&submitted_job(queues, id));
  if (ids.empty()) {
    for (const QueuedJob& job : queues.jobs()) jobs.push_back(&job);
  }
  return {{}, engine_.now(), jobs, rq::forecast(queues, jobs), &queues_, &jobs_};
}

QuotaList Site::quota() {
  if (slurm_) {
    throw Error("it does not show Slurm's limits; `explain` and `queue` name any that holds a job");
  }
  Dispatcher& dispatcher = scheduler().dispatcher();
  QuotaList list{{}, engine_.now(), dispatcher.calendar().quotas().statement(engine_.now())};
  for (const auto& [system, controller] : dispatcher.controllers()) {
    std::ranges::move(controller->statement(), std::back_inserter(list.accounts));
  }
  return list;
}

}  // namespace rq
