// The waiting jobs of one queue: in order, and grouped by need so that the cost of a pass follows
// the number of different needs rather than the depth of the queue.
#pragma once

#include <unordered_map>

#include "sched/job.hpp"
#include "sched/order/order.hpp"

namespace rq {

/// Waiting jobs of one need, in queue order. Every operation takes logarithmic time.
class JobTreap {
 public:
  /// Ordered as the queue is, and a heap by `weight`. `shortest` is the least estimate below.
  struct Node {
    QueuedJob* job;
    std::uint64_t weight;
    Time shortest;
    std::unique_ptr<Node> before = {};
    std::unique_ptr<Node> after = {};
  };

  void insert(QueuedJob& job);
  /// The job must be there.
  void erase(const QueuedJob& job);

  bool empty() const { return root_ == nullptr; }
  /// The least estimate. Not if it is empty.
  Time shortest() const { return root_->shortest; }
  /// Null if no estimate is below the limit.
  QueuedJob* first_shorter_than(Time limit) const;

 private:
  std::unique_ptr<Node> root_;
};

class WaitingLine {
 public:
  using Order = std::set<QueuedJob*, GoesBefore>;
  /// The first job of a treap, with copies of what a pass reads of it. In a deep queue, following
  /// pointers would cost more than all the rest.
  struct First {
    QueuedJob* job = nullptr;
    Priority priority = 0;
    double rank = 0;
    std::uint64_t turn = 0;
    /// The least estimate in the treap.
    Time shortest = 0;
  };
  struct Group {
    const Need* need;
    Size size;
    JobTreap treap = {};
    First first = {};
  };
  /// Among the jobs with an estimate below the limit. Its job is null if there is none.
  static First first_of(const JobTreap& treap, Time limit = kUnbounded);

  /// A line that never backfills has no use for groups, and need not pay for them.
  void set_grouped(bool is_grouped);
  void insert(QueuedJob& job);
  void erase(QueuedJob& job);
  /// Gives each job the rank that it now has. Returns whether any has changed places.
  bool rerank(const QueueOrder& order);

  /// Null if nothing waits.
  QueuedJob* head() const { return order_.empty() ? nullptr : *order_.begin(); }
  const Order& in_order() const { return order_; }
  /// These two are for a line that is grouped. None of the treaps is empty.
  const std::vector<Group>& by_need() const {
    update_groups();
    return groups_;
  }
  /// Null if no job of that need waits.
  const JobTreap* treap(const Need* need) const;

 private:
  void update_groups() const;
  void add_to_group(QueuedJob& job) const;

  Order order_;
  bool is_grouped_ = true;
  /// Most jobs start as they arrive, so the last joins its group only when the groups are read.
  mutable QueuedJob* newest_ = nullptr;
  mutable std::vector<Group> groups_;
  mutable std::unordered_map<const Need*, std::size_t> group_of_;
};

}  // namespace rq
