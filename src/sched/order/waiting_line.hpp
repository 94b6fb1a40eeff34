#pragma once

#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "sched/job.hpp"
#include "sched/order/order.hpp"

namespace rq {

/// Waiting jobs of one need, in queue order. Every operation takes logarithmic time.
class Lineup {
 public:
  void insert(QueuedJob& job);
  /// The job must be there.
  void erase(const QueuedJob& job);

  bool empty() const { return root_ == nullptr; }
  /// The least estimate. Not if it is empty.
  Time shortest() const { return root_->shortest; }
  /// Null if no estimate is below the limit.
  QueuedJob* first_shorter_than(Time limit) const;

 private:
  /// Of a treap, which knows the least estimate in each subtree.
  struct Node;
  using Link = std::unique_ptr<Node>;
  struct Node {
    QueuedJob* job;
    std::uint64_t weight;
    Time shortest;
    Link before = {};
    Link after = {};
  };

  static void insert(Link& tree, Link node);
  static void erase(Link& tree, const QueuedJob& job);
  static void split(Link tree, const QueuedJob& at, Link& before, Link& after);
  static Link join(Link before, Link after);
  static void update(Node& node);

  Link root_;
};

/// The waiting jobs of one queue: in order, and grouped by need so that the cost of a pass follows
/// the number of different needs rather than the depth of the queue.
class WaitingLine {
 public:
  using Order = std::set<QueuedJob*, GoesBefore>;
  /// The first job of a lineup, with copies of what a pass reads of it. In a deep queue, following
  /// pointers would cost more than all the rest.
  struct First {
    QueuedJob* job = nullptr;
    Priority priority = 0;
    std::uint64_t turn = 0;
    /// The least estimate in the lineup.
    Time shortest = 0;
  };
  struct Group {
    const Need* need;
    Size size;
    Lineup lineup = {};
    First first = {};
  };
  /// Among the jobs with an estimate below the limit. Its job is null if there is none.
  static First first_of(const Lineup& lineup, Time limit = kUnbounded);

  void insert(QueuedJob& job);
  void erase(QueuedJob& job);

  /// Null if nothing waits.
  QueuedJob* head() const { return order_.empty() ? nullptr : *order_.begin(); }
  const Order& in_order() const { return order_; }
  /// None of the lineups is empty.
  const std::vector<Group>& by_need() const { return groups_; }
  /// Null if no job of that need waits.
  const Lineup* lineup(const Need* need) const;

 private:
  Order order_;
  std::vector<Group> groups_;
  std::unordered_map<const Need*, std::size_t> group_of_;
};

}  // namespace rq
