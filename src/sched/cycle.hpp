// The scheduling cycle, which the prompt, forecasts and replays all run: order, admit, place,
// preempt.
#pragma once

#include "sched/backfill/policy.hpp"
#include "sched/dispatcher.hpp"

namespace rq {

class Cycle {
 public:
  explicit Cycle(Dispatcher& dispatcher) : dispatcher_(dispatcher) { add_queues(); }

  /// Takes in the queues that the config has gained or, if `anew`, all of them.
  void add_queues(bool anew = false);
  const QueuePolicy& policy(std::size_t queue) const { return *policies_[queue]; }

  /// Puts a job in its line, and lets its queue's policy act on that.
  void arrive(QueuedJob& job);
  /// Runs cycles for as long as the dispatcher asks for one.
  void run() {
    while (dispatcher_.wants_cycle()) run_once();
  }

 private:
  void run_once();
  /// The first in order among the heads of the queues that are not blocked, or null.
  QueuedJob* next_in_order();

  Dispatcher& dispatcher_;
  std::vector<std::unique_ptr<QueuePolicy>> policies_;
  /// Those that have no controller.
  std::vector<std::size_t> own_queues_;
  std::vector<std::size_t> open_;
  std::vector<std::size_t> blocked_;
};

}  // namespace rq
