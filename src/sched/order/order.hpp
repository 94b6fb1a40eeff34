// The order of a queue: by priority, then by the rank that its QueueOrder gives, and then by
// submission.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "sched/job.hpp"

namespace rq {

/// Whether one is ahead of the other whichever came first. For pointers to jobs, or to what copies
/// their priorities, ranks and turns.
bool stands_above(const auto* a, const auto* b) {
  return a->priority != b->priority ? a->priority > b->priority : a->rank < b->rank;
}

struct GoesBefore {
  bool operator()(const auto* a, const auto* b) const {
    if (a->priority != b->priority) return a->priority > b->priority;
    return a->rank != b->rank ? a->rank < b->rank : a->turn < b->turn;
  }
};

/// What users have had of the machine, for an order that goes by that.
struct Usage {
  struct User {
    std::uint32_t account = 0;
    /// That its running jobs hold.
    Amount cores = 0;
    /// Its usage at `since`.
    double usage = 0;
    Time since = 0;
    /// Its part of its account's usage at the last review.
    double part = 0;
  };

  std::vector<User> users;
  /// By account, at the last review: 0 without usage, and otherwise its place from 1.
  std::vector<double> places;
  Time next_review = 0;
  /// A job has run since the last review. Decay alone changes no order.
  bool is_stale = false;
};

class QueueOrder {
 public:
  virtual ~QueueOrder() = default;

  virtual std::unique_ptr<QueueOrder> clone() const = 0;
  /// Lower goes first. It stays the same from one review to the next.
  virtual double rank(const QueuedJob& job) const = 0;
  /// A job of any queue starts (1) or stops (-1).
  virtual void count(const QueuedJob& /*job*/, int /*sign*/, Time /*now*/) {}
  /// When ranks may next change, which may be past; kHorizon for never.
  virtual Time next_review() const { return kHorizon; }
  virtual void review(Time /*now*/) {}
  /// Null if it keeps none.
  virtual Usage* usage() { return nullptr; }
};

/// The first is the default.
std::span<const std::string_view> queue_order_names();

/// Null for the order of submission, which needs no ranks. Throws if there is no such order.
std::unique_ptr<QueueOrder> make_queue_order(const QueueSpec& queue);

}  // namespace rq
