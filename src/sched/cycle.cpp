// The heads of all queues take their turns. A queue whose head stays is blocked, and backfills
// last.
#include "sched/cycle.hpp"

namespace rq {

void Cycle::run_once() {
  dispatcher_.begin_cycle();
  // A controller sees all the ends of an instant at once.
  for (const auto& [system, controller] : dispatcher_.controllers()) {
    if (!dispatcher_.ends_are_due()) controller->run();
  }
  open_ = own_queues_;
  blocked_.clear();
  // An eviction frees room and refills lines, so it asks for a new cycle.
  while (!dispatcher_.wants_cycle()) {
    // 1. Order
    QueuedJob* const job = next_in_order();
    if (job == nullptr) break;
    const Attempt attempt = policies_[job->queue]->prepare(*job);
    // 2. Admit
    const bool is_admitted = attempt == Attempt::kPlaceOrPreempt && dispatcher_.admit(*job);
    // 3. Place
    if (is_admitted && dispatcher_.place(*job)) continue;
    // 4. Preempt
    if (attempt != Attempt::kNothing && dispatcher_.preempt(*job)) continue;

    policies_[job->queue]->reserve(*job);
    std::erase(open_, job->queue);
    blocked_.push_back(job->queue);
  }
  for (const std::size_t queue : blocked_) {
    if (!dispatcher_.wants_cycle()) policies_[queue]->backfill();
  }
}

QueuedJob* Cycle::next_in_order() {
  const auto head_of = [&](std::size_t queue) { return dispatcher_.line(queue).head(); };
  std::erase_if(open_, [&](std::size_t queue) { return head_of(queue) == nullptr; });
  const auto goes_before = [&](const QueuedJob* a, const QueuedJob* b) {
    if (dispatcher_.orders().are_alike()) return GoesBefore()(a, b);
    return a->priority != b->priority ? a->priority > b->priority : a->turn < b->turn;
  };
  return open_.empty() ? nullptr : head_of(*std::ranges::min_element(open_, goes_before, head_of));
}

void Cycle::arrive(QueuedJob& job) {
  // The cycle keeps the newcomer from passing jobs that the review has moved up.
  if (dispatcher_.review_order(job.queue)) run();
  dispatcher_.enqueue(job);
  if (dispatcher_.controller(job.queue) != nullptr) {
    dispatcher_.request_cycle();
  } else {
    policies_[job.queue]->arrive(job);
  }
  run();
}

void Cycle::add_queues(bool anew) {
  if (anew) policies_.clear();
  dispatcher_.orders().add_queues(dispatcher_.config(), anew);
  for (const QueueSpec& queue : std::span(dispatcher_.config().queues).subspan(policies_.size())) {
    policies_.push_back(make_queue_policy(queue.policy, dispatcher_, policies_.size()));
    dispatcher_.set_grouped(policies_.size() - 1, policies_.back()->lets_jobs_pass());
  }
  own_queues_.clear();
  for (std::size_t queue = 0; queue < policies_.size(); ++queue) {
    if (dispatcher_.config().queues[queue].system.empty()) own_queues_.push_back(queue);
  }
}

}  // namespace rq
