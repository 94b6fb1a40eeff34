// When a pending job becomes eligible. A job that runs to its end is taken to succeed.
#include "slurm/control/controller.hpp"

namespace rq::slurm {

Controller::Met Controller::is_met(const Job& job, const Dependency::Condition& condition) const {
  using enum Dependency::Kind;
  if (condition.kind == kFailed) return Met::kNever;
  if (condition.kind == kSingleton) {
    work_ += job.index;
    const bool has_earlier =
        std::any_of(jobs_.begin(), jobs_.begin() + static_cast<std::ptrdiff_t>(job.index),
                    [&](const Job& other) {
                      return !other.has_ended() && other.ticket->user == job.ticket->user &&
                             other.ticket->options.name == job.ticket->options.name;
                    });
    return has_earlier ? Met::kNotYet : Met::kYes;
  }
  std::vector<std::size_t> others;
  if (const auto array = arrays_.find(condition.job); array != arrays_.end()) {
    others = array->second.tasks;
    const Amount task = condition.kind == kAfterCorresponding ? job.task : condition.task;
    if (task >= 0) std::erase_if(others, [&](std::size_t i) { return jobs_[i].task != task; });
  } else if (const Job* const other = find(condition.job)) {
    others = {other->index};
  }
  work_ += others.size();
  // Slurm passes over a job that it no longer knows.
  Met met = Met::kYes;
  for (const std::size_t index : others) {
    const Job& other = jobs_[index];
    if (condition.kind == kAfter) {
      if (other.state == Job::kPending || other.start + condition.delay > now_) met = Met::kNotYet;
    } else if (!other.has_ended()) {
      met = Met::kNotYet;
    } else if (condition.kind != kAfterAny &&
               (other.state == Job::kCompleted) == (condition.kind == kAfterNotOk)) {
      return Met::kNever;
    }
  }
  return met;
}

Controller::Met Controller::dependency_of(const Job& job) const {
  const Dependency& dependency = job.ticket->dependency;
  Met met = dependency.is_any ? Met::kNever : Met::kYes;
  for (const Dependency::Condition& condition : dependency.conditions) {
    met = dependency.is_any ? std::min(met, is_met(job, condition))
                            : std::max(met, is_met(job, condition));
  }
  return met;
}

void Controller::release_parked() {
  const auto in_line = std::ssize(line_);
  next_release_ = kForever;
  work_ += parked_.size();
  const auto wake_at = [&](Time time) {
    if (time > now_) next_release_ = std::min(next_release_, time);
  };
  std::erase_if(parked_, [&](std::size_t index) {
    Job& job = jobs_[index];
    if (job.ticket->options.is_held) return false;
    if (job.begin <= now_ && dependency_of(job) == Met::kYes) {
      enter_line(job);
      return true;
    }
    wake_at(job.begin);
    for (const Dependency::Condition& condition : job.ticket->dependency.conditions) {
      const Job* const other = condition.delay > 0 ? find(condition.job) : nullptr;
      if (other != nullptr && other->state != Job::kPending) {
        wake_at(other->start + condition.delay);
      }
    }
    return false;
  });
  const auto before = [this](const Place& a, const Place& b) { return goes_before(a, b); };
  std::sort(line_.begin() + in_line, line_.end(), before);
  std::inplace_merge(line_.begin(), line_.begin() + in_line, line_.end(), before);
  wants_backfill_ |= std::ssize(line_) > in_line;
}

}  // namespace rq::slurm
