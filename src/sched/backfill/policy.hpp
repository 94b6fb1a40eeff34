// Chooses which of one queue's waiting jobs a cycle tries, and what is reserved for the others.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace rq {

class Dispatcher;
struct QueuedJob;

/// The steps of a cycle that a queue's head is to go through.
enum class Attempt { kNothing, kPreempt, kPlaceOrPreempt };

class QueuePolicy {
 public:
  QueuePolicy(Dispatcher& dispatcher, std::size_t queue) : dispatcher_(dispatcher), queue_(queue) {}
  virtual ~QueuePolicy() = default;

  /// The job has just joined the line. Unless ends are due, no other job's chances have changed.
  virtual void arrive(QueuedJob& job) = 0;
  /// It is the head's turn.
  virtual Attempt prepare(QueuedJob& /*head*/) { return Attempt::kPlaceOrPreempt; }
  /// The head has not started. These are the last calls of a cycle.
  virtual void reserve(QueuedJob& /*head*/) {}
  virtual void backfill() {}
  /// Whether a job may start before one that is ahead of it.
  virtual bool lets_jobs_pass() const { return true; }

 protected:
  Dispatcher& dispatcher_;
  std::size_t queue_;
};

std::span<const std::string_view> queue_policy_names();

/// Throws if there is no such policy.
std::unique_ptr<QueuePolicy> make_queue_policy(std::string_view name, Dispatcher& dispatcher,
                                               std::size_t queue);

enum class Evicting { kAllowed, kForbidden };

/// Has the effect of trying each of a queue's jobs in order, but looks at few that do not
/// start. It stops after an eviction, which calls for a new cycle.
void start_all_that_fit(Dispatcher& dispatcher, std::size_t queue, Evicting evicting);

}  // namespace rq
