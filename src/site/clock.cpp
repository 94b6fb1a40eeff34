// Moves the clock, which the queues and all instances share.
#include "sim/event_loop.hpp"
#include "site/slurm_site.hpp"

namespace rq {

/// The jobs of nested instances, which have no queues and so only end.
class Site::ChildClocks final : public EventSource {
 public:
  explicit ChildClocks(Site& site) : site_(site) {}

  double next_event() const override {
    double next = kNoEvent;
    for (const auto& child : site_.children_) {
      const Time end = child->engine_.ledger().timetable().first_end_from(0).value_or(kHorizon);
      next = std::min({next, end < kHorizon ? static_cast<double>(end) : kNoEvent,
                       ChildClocks(*child).next_event()});
    }
    return next;
  }

  void act(double now) override {
    for (const auto& child : site_.children_) {
      for (const JobId id : child->engine_.advance_to(static_cast<Time>(now))) {
        child->jobs_.end(id, "COMPLETED");
      }
      ChildClocks(*child).act(now);
    }
  }

 private:
  Site& site_;
};

ClockResult Site::advance(std::optional<Time> duration, const std::atomic<bool>& interrupted) {
  if (parent_ != nullptr) return root().advance(duration, interrupted);
  const Time goal = engine_.now() + duration.value_or(0);
  if (goal >= kHorizon) throw Error("the clock stops short of a hundred years");
  SchedulerEvents own(scheduler());
  ChildClocks children(*this);
  std::vector<EventSource*> sources = {&own, &children};
  if (slurm_) {
    slurm_->catch_up();
    sources.push_back(slurm_.get());
  }
  run_events(sources, duration ? static_cast<double>(goal) : kNoEvent,
             [&] { return !interrupted; });

  const Dispatcher& dispatcher = scheduler_->dispatcher();
  const auto [running, waiting] =
      slurm_ ? slurm_->count_jobs() : std::pair(dispatcher.running().size(), dispatcher.pending());
  return {with_events(), engine_.now(), running, waiting};
}

}  // namespace rq
