// Submitting, cancelling and resizing.
#include <fmt/core.h>

#include "engine/explain.hpp"
#include "match/plan/shape.hpp"
#include "sched/gang.hpp"
#include "sched/scheduler.hpp"

namespace rq {
namespace {

/// What `resize` and the quorum depend on, though the matcher does not.
void append_labels(std::string& key, const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    key += fmt::format("{}:{}{}", entry.label.size(), entry.label, entry.is_optional ? '?' : '.');
    if (entry.resize_range) key += entry.resize_range->text() + ';';
    if (entry.is_dormant) key += '0';
    if (entry.tag) append_to_key(key, entry.tag->key());
    append_labels(key, entry.with);
  }
}

void check_count(const Entry& entry, Amount count) {
  const Count& allowed = entry.resize_range ? *entry.resize_range : entry.count;
  if (count == 0 && entry.is_optional) return;
  if (count < allowed.min()) {
    throw Error(fmt::format("its quorum is {} of '{}'", allowed.min(), entry.type));
  }
  const bool has_limit = entry.resize_range || !allowed.is_fixed() || entry.is_optional;
  if (has_limit && allowed.largest_within(count) != count) {
    throw Error(fmt::format("its jobspec allows {} of '{}'", allowed.text(), entry.type));
  }
}

}  // namespace

const Need* Scheduler::need_for(const Request& request, std::size_t queue) {
  const Need& need = known_need(request, queue, false);
  check_can_ever_run(need, queue);
  return &need;
}

const Need* Scheduler::admitted_need(const Need& asked, const Request* request, std::size_t queue) {
  if (engine_ != nullptr) {
    return &known_need(request != nullptr ? *request : *asked.request, queue, true);
  }
  Need& need = needs_[fmt::format("admitted {}", asked.cores)] = asked;
  need.is_admitted = true;
  return &need;
}

Need& Scheduler::known_need(const Request& request, std::size_t queue, bool is_admitted) {
  // Once a job is admitted, its queue is no more to it than some nodes.
  const FilterPtr& nodes = config_.queues[queue].nodes;
  std::string key = request.may_preempt ? "+" : "-";
  append_to_key(key += is_admitted ? 'a' : 'q', !is_admitted ? std::to_string(queue)
                                                : nodes      ? nodes->key()
                                                             : "");
  append_labels(key, request.resources);
  key += shape_key(request);
  auto known = needs_.find(key);
  if (known == needs_.end()) {
    Request within = request;
    within.constraint = both(request.constraint, config_.queues[queue].nodes);
    within.warnings.clear();
    Need need = need_at(within, least_counts(within));
    need.has_ranges = has_ranges(within);
    need.is_admitted = is_admitted;
    need.request = std::make_shared<Request>(std::move(within));
    bound_units(need);
    if (dispatcher_.controller(queue) == nullptr) join_family(need, queue);
    if (!dispatcher_.orders().empty()) need.cores = cores_taken_by(need);
    known = needs_.emplace(std::move(key), std::move(need)).first;
  }
  return known->second;
}

const Need* Scheduler::need_for(Amount cores, std::size_t queue) {
  const Need& need =
      needs_[fmt::format("{} {}", queue, cores)] = {.cores = cores, .least = {{kCore, cores}}};
  check_can_ever_run(need, queue);
  return &need;
}

void Scheduler::bound_units(Need& need) {
  need.cheapest.reset();
  need.least.clear();
  const std::shared_ptr<const Shape> shape = engine_->shape_of(*need.quorum);
  if (shape->variants.size() > 1) return;
  for (const Demand& demand : shape->variants.front().plan.top.demands) {
    need.least.emplace_back(demand.type, demand.units);
  }
}

Amount Scheduler::cores_taken_by(const Need& need) {
  const std::optional<Placement> placement = engine_->place(*need.quorum, std::nullopt);
  return placement ? std::max<Amount>(units_taken(engine_->tree(), *placement)[kCore], 1) : 1;
}

void Scheduler::join_family(Need& need, std::size_t queue) {
  Request pattern = need.quorum->request();
  const std::vector<Amount> counts = least_counts(pattern);
  // A request that is read more leniently than a smaller one can fit where that does not.
  const std::shared_ptr<const Shape> shape = engine_->shape_of(*need.quorum);
  if (counts.size() > need.size.counts.size() || shape->variants.size() != 1 ||
      !shape->variants.front().plan.monotone) {
    return;
  }
  std::ranges::copy(counts, need.size.counts.begin());
  set_counts(pattern, std::vector<Amount>(counts.size(), 1));
  std::string key = fmt::format("{} {} {}", queue, pattern.may_preempt, shape_key(pattern));
  for (const Entry* entry : entries_of(pattern)) {
    if (entry->tag) append_to_key(key, entry->tag->key());
  }
  need.size.family = families_.try_emplace(key, families_.size() + 1).first->second;
}

void Scheduler::check_can_ever_run(const Need& need, std::size_t queue) {
  if (engine_ == nullptr && need.cores > cores_) {
    throw Refusal(fmt::format("needs {} cores; the machine has {}", need.cores, cores_));
  }
  if (QueueController* const controller = dispatcher_.controller(queue)) {
    return controller->check(queue, need);
  }
  if (engine_ != nullptr && !engine_->is_satisfiable(*need.quorum)) {
    throw Refusal(reason_for_refusal(*engine_, *need.quorum));
  }
  const std::string objection = dispatcher_.calendar().quota_objection(queue, need, kAfterAllJobs);
  if (!objection.empty()) throw Refusal(objection);
}

const QueuedJob& Scheduler::submit(const Submission& submission) {
  const auto first_given = [](Time a, Time b) { return a > 0 ? a : b > 0 ? b : kHorizon; };
  const JobId last = jobs_.empty() ? 0 : jobs_.back().id;
  JobId id = engine_ == nullptr ? last + 1 : engine_->take_job_id();
  while (id <= last) id = engine_->take_job_id();
  QueuedJob& job = jobs_.emplace_back(QueuedJob{
      .id = id,
      .need = submission.need,
      .priority = submission.priority,
      .turn = ++turns_,
      .queue = static_cast<std::uint32_t>(submission.queue),
      .owner = dispatcher_.orders().owner(submission.user, submission.account),
      .submit = now(),
      .estimate = std::min(first_given(submission.estimate, submission.runtime), kHorizon),
      .runtime = std::min(first_given(submission.runtime, submission.estimate), kHorizon + 1)});
  dispatcher_.announce(JobEvent::kSubmitted, job);
  cycle_.arrive(job);
  return job;
}

const QueuedJob* Scheduler::find(JobId id) const {
  // Mostly no other job has taken an id in between.
  const auto guess = static_cast<std::size_t>(jobs_.empty() || id < 0 ? 0 : id - jobs_.front().id);
  if (guess < jobs_.size() && jobs_[guess].id == id) return &jobs_[guess];
  const auto found = std::ranges::lower_bound(jobs_, id, {}, &QueuedJob::id);
  return found != jobs_.end() && found->id == id ? &*found : nullptr;
}

QueuedJob& Scheduler::live_job(JobId id) {
  const auto found = std::ranges::lower_bound(jobs_, id, {}, &QueuedJob::id);
  if (found == jobs_.end() || found->id != id) {
    throw Error(fmt::format("no job {} was submitted", id));
  }
  if (found->has_ended()) throw Error(fmt::format("job {} has ended", id));
  return *found;
}

void Scheduler::cancel(JobId id) {
  dispatcher_.finish(live_job(id), JobState::kCanceled);
  settle();
}

void Scheduler::resize(JobId id, Amount count, std::string_view label) {
  QueuedJob& job = live_job(id);
  if (job.state != JobState::kRunning) throw Error(fmt::format("job {} is not running", id));
  if (engine_ == nullptr) throw Error("a job on a count of cores cannot be resized");
  const Request& request = *job.need->request;
  const std::vector<Amount> before = counts_of(job);
  const SizedEntry sized = sized_entry(request, label);
  std::vector<Amount> after = before;
  after[sized.index] = count;

  const Placement held = engine_->ledger().find(id)->placement;
  const Amount extra = count - before[sized.index];
  std::optional<Need> more;
  std::optional<Placement> kept;
  try {
    check_count(*sized.entry, count);
    if (extra > 0) {
      check_can_ever_run(need_at(request, after), job.queue);
      more = need_to_grow(*engine_, request, before, sized.index, extra, held);
      check_can_ever_run(*more, job.queue);
      if (!dispatcher_.orders().empty()) more->cores = cores_taken_by(*more);
    } else if (extra < 0) {
      kept = engine_->shrink(*need_at(request, after).quorum, held);
      if (!kept) throw Error("no part of what the job holds has that shape");
    }
  } catch (const Error& error) {
    throw Error(fmt::format("job {} cannot be resized to {}: {}", id, count, error.what()));
  }

  if (job.growth != nullptr) dispatcher_.finish(*job.growth, JobState::kCanceled);
  if (kept) {
    dispatcher_.reshape(job, std::move(*kept), after);
    dispatcher_.request_cycle();
  }
  cycle_.run();
  // Giving up an earlier wish can let a job start that evicts this one.
  if (more && job.state == JobState::kRunning) ask_to_grow(job, std::move(*more), std::move(after));
  settle();
}

void Scheduler::ask_to_grow(QueuedJob& job, Need need, std::vector<Amount> counts) {
  auto& [kept_need, growth] = growths_.emplace_back(std::move(need), QueuedJob());
  growth = {.id = -job.id,
            .need = &kept_need,
            .priority = job.priority,
            .turn = ++turns_,
            .queue = job.queue,
            .preemptions = job.preemptions,
            .owner = job.owner,
            .submit = now(),
            .estimate = job.window.end - now(),
            .counts = std::move(counts),
            .parent = &job};
  job.growth = &growth;
  cycle_.arrive(growth);
}

}  // namespace rq
