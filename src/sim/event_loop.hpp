// The one event loop. The prompt's clock, a forecast, a replay and a worker pool differ only in
// their sources of events.
#pragma once

#include "sched/scheduler.hpp"

namespace rq {

/// Times here are seconds, with the fractions that worker pools need.
inline constexpr double kNoEvent = std::numeric_limits<double>::infinity();

class EventSource {
 public:
  virtual ~EventSource() = default;

  /// kNoEvent if it has none.
  virtual double next_event() const = 0;
  /// Every source's clock is moved before any acts.
  virtual void set_clock(double /*now*/) {}
  /// Handles what is due, if anything is.
  virtual void act(double now) = 0;
};

/// The ends, back-offs and reservations of a scheduler, whose clock shows 0 at `origin`.
class SchedulerEvents final : public EventSource {
 public:
  explicit SchedulerEvents(Scheduler& scheduler, Time origin = 0)
      : scheduler_(scheduler), origin_(origin) {}

  double next_event() const override {
    const std::optional<Time> next = scheduler_.next_event();
    return next ? static_cast<double>(origin_ + *next) : kNoEvent;
  }
  void set_clock(double now) override {
    const double own = std::min<double>(now - static_cast<double>(origin_), kHorizon - 1);
    if (static_cast<Time>(own) > scheduler_.now()) scheduler_.set_clock(static_cast<Time>(own));
  }
  void act(double /*now*/) override { scheduler_.settle(); }

 private:
  Scheduler& scheduler_;
  Time origin_;
};

/// Goes from event to event, and ends at `until` if that is a time. Within an instant the sources
/// act in the order given. Returns false if `goes_on`, which is asked before each, stopped it.
inline bool run_events(std::span<EventSource* const> sources, double until = kNoEvent,
                       const std::function<bool()>& goes_on = {}) {
  for (double now = -kNoEvent; now < until;) {
    now = until;
    for (const EventSource* source : sources) now = std::min(now, source->next_event());
    if (now == kNoEvent) break;
    if (goes_on && !goes_on()) return false;
    for (EventSource* source : sources) source->set_clock(now);
    for (EventSource* source : sources) source->act(now);
  }
  return true;
}

}  // namespace rq
