// Queues that an outside system runs by rules of its own. Its controller takes the place of the
// cycle for them: it keeps their waiting jobs and their accounts, and tells the dispatcher which
// jobs to start and to evict.
#pragma once

#include "sched/job.hpp"
#include "sched/quota/statement.hpp"

namespace rq {

class Scheduler;

/// An award as plain values, from which the same controller can make it again.
struct AwardRecord {
  std::vector<std::string> flavors = {};
  bool borrows = false;
  std::uint64_t stamp = 0;
  /// By set of tasks: how many were granted, and of which flavors.
  std::vector<Amount> counts = {};
  std::vector<std::vector<std::string>> flavors_by_set = {};
  /// By set: the nodes that it was given, where the controller chooses them.
  std::vector<std::vector<std::string>> seats = {};
  bool is_resized = false;
};

class QueueController {
 public:
  virtual ~QueueController() = default;

  /// Throws Refusal if the queue could never admit it.
  virtual void check(std::size_t queue, const Need& need) = 0;
  /// Takes in a job that another controller had: one that runs, or that was tried and waits.
  virtual void adopt(QueuedJob& job) = 0;
  /// For a job that has an award.
  virtual AwardRecord record_of(const QueuedJob& job) const = 0;
  /// Gives it back to a job that has the need that it asked for, before that is adopted.
  virtual void restore_award(QueuedJob& job, const AwardRecord& record) = 0;
  virtual void enqueue(QueuedJob& job) = 0;
  /// The job no longer waits or runs.
  virtual void remove(QueuedJob& job) = 0;
  /// A running job has other counts.
  virtual void recount(QueuedJob& job) = 0;
  /// The machine has changed, or a booking that is not the scheduler's.
  virtual void notice_changes() = 0;
  /// Admits, starts and evicts until nothing more can be done.
  virtual void run() = 0;

  /// Of a queue where no job may pass another: the first that waits to be admitted, or null.
  virtual const QueuedJob* head(std::size_t queue) const = 0;
  /// Why the queue holds back a job of this need, in a user's words; "" if only room is lacking.
  virtual std::string objection(std::size_t queue, const Need& need) = 0;
  virtual Statement statement() = 0;
};

/// Such a system as it is configured: a plain value.
class QueueSystem {
 public:
  virtual ~QueueSystem() = default;

  /// For the scheduler's queues that name this system. It looks only at the config and the engine.
  virtual std::unique_ptr<QueueController> control(Scheduler& scheduler) const = 0;
  /// The same without the work that was found running. Null if it has none.
  virtual std::shared_ptr<const QueueSystem> emptied() const { return nullptr; }
};

}  // namespace rq
