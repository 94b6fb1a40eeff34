// Takes parts of a scheduler's machine out of service and brings them back, as a source of events.
#pragma once

#include "sim/event_loop.hpp"
#include "sim/outages.hpp"

namespace rq {

class OutageEvents final : public EventSource {
 public:
  /// Books all maintenance, so the scheduler must have no job yet. Its clock shows 0 at `origin`,
  /// and by count it has `cores`. `on_change` hears of each instant at which anything happens.
  OutageEvents(Scheduler& scheduler, Time origin, Amount cores, std::span<const Closure> closures,
               std::function<void()> on_change);

  double next_event() const override {
    return next_ < steps_.size() ? static_cast<double>(origin_ + steps_[next_].time) : kNoEvent;
  }
  void act(double now) override;

 private:
  struct Step {
    /// On the scheduler's clock, as is the window.
    Time time;
    bool closes;
    Window window;
    const Closure* closure;
  };

  void book(const Closure& closure, Window window);
  void take_nodes(const Step& step, Engine& engine);
  void take_cores(const Step& step);
  /// Those that run on after this instant, the last to have started first.
  std::vector<const QueuedJob*> running() const;

  Scheduler& scheduler_;
  Time origin_;
  /// By count: those on which a job can go on running.
  Amount working_cores_;
  std::function<void()> on_change_;
  std::vector<Step> steps_;
  std::size_t next_ = 0;
};

}  // namespace rq
