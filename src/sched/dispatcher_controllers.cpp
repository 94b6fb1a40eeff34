// What the dispatcher does for the controllers of outside systems' queues.
#include "engine/engine.hpp"
#include "sched/dispatcher.hpp"

namespace rq {

void Dispatcher::set_controllers(Controllers controllers) {
  controllers_ = std::move(controllers);
  controller_of_.clear();
  for (const QueueSpec& queue : config_.queues) {
    controller_of_.push_back(queue.system.empty() ? nullptr : controllers_.at(queue.system).get());
  }
}

const QueuedJob* Dispatcher::head(std::size_t queue) const {
  const QueueController* const own = controller(queue);
  return own != nullptr ? own->head(queue) : lines_[queue].head();
}

bool Dispatcher::start_within(QueuedJob& job, const Allowance& allows) {
  std::optional<Allotment> allotment =
      calendar_.fit(job.queue, *job.need, job.window_from(now_, job.estimate));
  if (allotment) launch(job, std::move(*allotment), Borrowing::kAllowed, allows);
  return allotment.has_value();
}

void Dispatcher::displace(const Stranger& stranger, const QueuedJob& by) {
  for (const JobId id : stranger.bookings) engine_->cancel(id);
  ++counters_.releases;
  ++vacancies_;
  request_cycle();
  on_displaced(stranger, by);
}

void Dispatcher::announce(JobEvent event, const QueuedJob& job) {
  if (!held_events_) return listener_(event, job);
  const bool is_known =
      event == JobEvent::kResized &&
      std::ranges::any_of(*held_events_, [&](const auto& held) { return held.second == &job; });
  if (!is_known) held_events_->emplace_back(event, &job);
}

void Dispatcher::as_one_change(const std::function<void()>& changes) {
  held_events_.emplace();
  changes();
  const auto events = std::exchange(held_events_, std::nullopt);
  for (const auto& [event, job] : *events) listener_(event, *job);
}

}  // namespace rq
