#include "sched/dispatcher.hpp"

#include "engine/engine.hpp"
#include "sched/gang.hpp"
#include "sched/preempt/preemption.hpp"

namespace rq {
namespace {

Time backoff_after(std::uint32_t preemptions, const RetryPolicy& retry) {
  Time backoff = retry.backoff;
  for (std::uint32_t i = 1; i < preemptions && backoff < kHorizon; ++i) {
    backoff = saturating_multiply(backoff, retry.factor);
  }
  return backoff;
}

}  // namespace

Dispatcher::Dispatcher(const QueueConfig& config, std::unique_ptr<Supply> supply, Engine* engine,
                       JobListener listener)
    : config_(config),
      calendar_(config, std::move(supply)),
      engine_(engine),
      listener_(std::move(listener)),
      lines_(config.queues.size()),
      orders_(config) {}

Dispatcher::Dispatcher(const Dispatcher& original, const QueueConfig& config, Engine& twin,
                       JobListener listener)
    : departed(original.departed),
      config_(config),
      calendar_(original.calendar_, make_engine_supply(twin)),
      engine_(&twin),
      listener_(std::move(listener)),
      lines_(original.lines_.size()),
      orders_(original.orders_),
      now_(original.now_),
      counters_(original.counters_) {}

void Dispatcher::adopt(QueuedJob& job) {
  if (job.is_reserved || job.state == JobState::kRunning) add_holder(job);
  if (job.is_reserved) reserved_.emplace(job.window.start, job.stamp, &job);
  QueueController* const own = controller(job.queue);
  if (own != nullptr && job.state != JobState::kBackingOff) own->adopt(job);
  if (job.state == JobState::kWaiting) {
    ++waiting_;
    if (own == nullptr) lines_[job.queue].insert(job);
  } else {
    (job.state == JobState::kRunning ? running_ : backing_off_).emplace(job.end, job.stamp, &job);
  }
}

void Dispatcher::recount(QueuedJob& job, const Booking& booking) {
  job.extent = extent_of(booking.placement);
  job.units = calendar_.allotment_of(job.queue, *job.need, booking).units;
  calendar_.quotas().count(job.queue, job.units, job.window, 1);
}

bool Dispatcher::place(QueuedJob& job) {
  std::optional<Allotment> allotment;
  if (!job.is_reserved) {
    allotment = calendar_.fit(job.queue, *job.need, job.window_from(now_, job.estimate));
  } else if (job.window.start <= now_) {
    allotment = calendar_.lift(job);
    forget_reservation(job);
  }
  if (allotment) launch(job, std::move(*allotment), Borrowing::kAllowed);
  return allotment.has_value();
}

bool Dispatcher::preempt(QueuedJob& job) {
  if (!may_evict(job)) return false;
  std::optional<Eviction> eviction = plan_eviction(*this, job, job.estimate);
  if (!eviction) return false;
  unreserve(job);
  for (QueuedJob* const victim : eviction->victims) {
    // A victim's growth may have gone with it.
    if (victim->state == JobState::kRunning) evict(*victim);
    unreserve(*victim);
  }
  // Or it would hand its victims the right to evict it in turn.
  launch(job, std::move(eviction->allotment), Borrowing::kForbidden);
  return true;
}

bool Dispatcher::lets_evict(const QueuedJob& job) const {
  const QueueSpec& queue = config_.queues[job.queue];
  const bool outranks_some = job.priority > counters_.lowest_priority;
  return (queue.reclaim != Reclaim::kNever ||
          (outranks_some && queue.preemption != Preemption::kNever)) &&
         !ends_are_due();
}

void Dispatcher::reserve(QueuedJob& job) {
  if (job.planned_at == counters_.releases || (job.is_reserved && job.window.start <= now_)) return;
  std::optional<Allotment> earliest = job.is_reserved ? calendar_.release_for_earlier(job, now_)
                                                      : calendar_.earliest(job, {now_, kHorizon});
  if (earliest) {
    if (job.is_reserved) {
      forget_reservation(job);
      ++counters_.releases;
    }
    hold(job, std::move(*earliest));
    job.is_reserved = true;
    reserved_.emplace(job.window.start, job.stamp, &job);
  } else if (job.is_reserved) {
    calendar_.supply().hold_again(job);
  }
  job.planned_at = counters_.releases;
}

void Dispatcher::unreserve(QueuedJob& job) {
  if (!job.is_reserved) return;
  calendar_.release(job);
  forget_reservation(job);
  job.planned_at = 0;
  ++counters_.releases;
  request_cycle();
}

void Dispatcher::unreserve_if(std::size_t queue,
                              const std::function<bool(const QueuedJob&)>& loses) {
  for (auto next = reserved_.begin(); next != reserved_.end();) {
    QueuedJob& job = *std::get<QueuedJob*>(*next++);
    if (job.queue == queue && loses(job)) unreserve(job);
  }
}

bool Dispatcher::could_start(const QueuedJob& job, Time duration, bool by_evicting) {
  return calendar_.fit(job.queue, *job.need, job.window_from(now_, duration)) ||
         (by_evicting && may_evict(job) && plan_eviction(*this, job, duration));
}

bool Dispatcher::has_room_before(const QueuedJob& job, const QueuedJob& other) {
  if (!other.is_reserved || other.window.start > now_) return could_start(job, 1, false);
  bool has_room = false;
  calendar_.on_trial([&] {
    calendar_.release(other);
    has_room = could_start(job, 1, false);
  });
  return has_room;
}

void Dispatcher::note_new_queues() {
  lines_.resize(config_.queues.size());
  holders_.resize(lines_.size());
  Accounts& quotas = calendar_.quotas() = Accounts(config_, calendar_.supply());
  for (const Agenda* agenda : {&running_, &reserved_}) {
    for (const auto& [time, stamp, job] : *agenda) {
      quotas.count(job->queue, job->units, job->window, 1);
    }
  }
  note_new_room();
}

void Dispatcher::note_new_room() {
  ++counters_.releases;
  room_appeared_ = true;
  calendar_.supply().notice_changes();
  for (const auto& [system, one] : controllers_) one->notice_changes();
}

void Dispatcher::enqueue(QueuedJob& job) {
  if (job.state == JobState::kBackingOff) backing_off_.erase({job.end, job.stamp, &job});
  job.state = JobState::kWaiting;
  job.planned_at = 0;
  counters_.lowest_priority = std::min(counters_.lowest_priority, job.priority);
  ++waiting_;
  if (QueueController* const own = controller(job.queue)) return own->enqueue(job);
  if (const QueueOrder* const order = orders_.of(job.queue)) job.rank = order->rank(job);
  lines_[job.queue].insert(job);
}

void Dispatcher::leave_line(QueuedJob& job) {
  --waiting_;
  if (QueueController* const own = controller(job.queue)) return own->remove(job);
  lines_[job.queue].erase(job);
}

Time Dispatcher::next_review() const {
  Time next = kHorizon;
  for (std::size_t queue = 0; !orders_.empty() && queue < lines_.size(); ++queue) {
    const QueueOrder* const order = orders_.of(queue);
    if (order != nullptr && lines_[queue].head() != nullptr) {
      next = std::min(next, order->next_review());
    }
  }
  return next;
}

bool Dispatcher::review_order(std::size_t queue) {
  QueueOrder* const order = orders_.of(queue);
  if (order == nullptr || order->next_review() > now_) return false;
  order->review(now_);
  if (!lines_[queue].rerank(*order)) return false;
  unreserve_if(queue, [](const QueuedJob&) { return true; });
  request_cycle();
  return true;
}

void Dispatcher::finish(QueuedJob& job, JobState how) {
  if (job.state == JobState::kRunning) {
    stop(job);
  } else if (job.state == JobState::kBackingOff) {
    backing_off_.erase({job.end, job.stamp, &job});
  } else {
    unreserve(job);
    leave_line(job);
    job.window = {-1, -1};
  }
  job.state = how;
  job.end = now_;
  request_cycle();
  if (job.parent != nullptr) {
    job.parent->growth = nullptr;
  } else {
    listener_(JobEvent::kEnded, job);
  }
}

void Dispatcher::reshape(QueuedJob& job, Placement placement, std::vector<Amount> counts) {
  calendar_.release(job);
  job.extent = extent_of(placement);
  Allotment allotment =
      calendar_.allotment_of(job.queue, *job.need, {job.window, std::move(placement)});
  job.units = allotment.units;
  job.counts = std::move(counts);
  calendar_.hold(job, std::move(allotment));
  ++counters_.releases;
  if (QueueController* const own = controller(job.queue)) own->recount(job);
  announce(JobEvent::kResized, job);
}

void Dispatcher::review(QueuedJob& job) {
  const Booking* const booking = engine_->ledger().find(job.id);
  if (booking == nullptr || extent_of(booking->placement) < job.extent) {
    evict(job);
    return;
  }
  Accounts& quotas = calendar_.quotas();
  if (!quotas.limits(job.queue)) return;
  quotas.count(job.queue, job.units, job.window, -1);
  job.units = calendar_.supply().units_of(*job.need, *booking);
  quotas.count(job.queue, job.units, job.window, 1);
}

Amount Dispatcher::extent_of(const Placement& placement) const {
  Amount extent = 0;
  if (engine_ == nullptr) return extent;
  for_each_amount(engine_->tree(), placement,
                  [&](BranchId, TypeId, Amount units) { extent = saturating_add(extent, units); });
  return extent;
}

void Dispatcher::hold(QueuedJob& job, Allotment allotment) {
  job.window = allotment.booking.window;
  job.units = allotment.units;
  job.stamp = ++counters_.stamps;
  calendar_.hold(job, std::move(allotment));
  add_holder(job);
}

void Dispatcher::add_holder(QueuedJob& job) {
  job.holder_index = holders_[job.queue].size();
  holders_[job.queue].push_back(&job);
}

void Dispatcher::drop_holder(const QueuedJob& job) {
  std::vector<QueuedJob*>& holders = holders_[job.queue];
  holders.back()->holder_index = job.holder_index;
  holders[job.holder_index] = holders.back();
  holders.pop_back();
}

void Dispatcher::forget_reservation(QueuedJob& job) {
  reserved_.erase({job.window.start, job.stamp, &job});
  job.is_reserved = false;
  drop_holder(job);
}

void Dispatcher::launch(QueuedJob& job, Allotment allotment, Borrowing borrowing,
                        const Allowance& allows) {
  // A controller keeps the jobs that run.
  if (controller(job.queue) == nullptr || job.parent != nullptr) {
    leave_line(job);
  } else {
    --waiting_;
  }
  if (job.parent != nullptr) {
    join_parent(job, allotment.booking.placement);
    return;
  }
  job.counts.clear();
  if (job.need->has_ranges) fill_ranges(job, allotment, borrowing, allows);
  job.extent = extent_of(allotment.booking.placement);
  hold(job, std::move(allotment));
  job.state = JobState::kRunning;
  job.end = std::min(job.window.end, now_ + job.runtime);
  running_.emplace(job.end, job.stamp, &job);
  orders_.count(job, 1, now_);
  announce(JobEvent::kStarted, job);
}

void Dispatcher::fill_ranges(QueuedJob& job, Allotment& allotment, Borrowing borrowing,
                             const Allowance& allows) {
  const Window window = allotment.booking.window;
  job.counts = largest_counts(*job.need->request, [&](const Need& need) {
    if (allows && !allows(need)) return false;
    std::optional<Allotment> larger = calendar_.fit(job.queue, need, window, borrowing);
    if (larger) allotment = std::move(*larger);
    return larger.has_value();
  });
}

void Dispatcher::join_parent(QueuedJob& growth, const Placement& placement) {
  QueuedJob& parent = *growth.parent;
  growth.state = JobState::kCompleted;
  parent.growth = nullptr;
  const Placement held = calendar_.supply().booking_of(parent).placement;
  const std::vector<Amount> before = counts_of(parent);
  const std::size_t grown = std::ranges::mismatch(before, growth.counts).in1 - before.begin();
  reshape(parent, united(*engine_, held, placement, grown + 1), std::move(growth.counts));
}

void Dispatcher::stop(QueuedJob& job) {
  if (job.growth != nullptr) finish(*job.growth, JobState::kCanceled);
  running_.erase({job.end, job.stamp, &job});
  drop_holder(job);
  orders_.count(job, -1, now_);
  calendar_.release(job);
  if (job.window.end > now_) ++counters_.releases;
  ++vacancies_;
  if (QueueController* const own = controller(job.queue)) own->remove(job);
}

void Dispatcher::evict(QueuedJob& job) {
  if (job.state == JobState::kRunning) {
    stop(job);
  } else {
    leave_line(job);
    job.window = {now_, now_};
  }
  if (job.award) job.need = std::exchange(job.award, nullptr)->asked;
  request_cycle();
  const RetryPolicy& retry = config_.queues[job.queue].retry;
  const Time backoff = backoff_after(++job.preemptions, retry);
  job.end = now_;
  if (job.preemptions > retry.limit) {
    job.state = JobState::kFailed;
  } else if (backoff == 0) {
    enqueue(job);
  } else {
    job.state = JobState::kBackingOff;
    job.end = Window::from(now_, backoff).end;
    backing_off_.emplace(job.end, job.stamp, &job);
  }
  listener_(JobEvent::kEvicted, job);
}

}  // namespace rq
