// The order of each of a scheduler's queues, and the users and accounts that they know. Where all
// go by submission it holds nothing, and costs nothing.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sched/order/order.hpp"

namespace rq {

class QueueOrders {
 public:
  struct History {
    /// By their numbers. A user is an account's number and a name.
    std::vector<std::string> accounts;
    std::vector<std::pair<std::uint32_t, std::string>> users;
    /// By queue.
    std::vector<Usage> usage;
  };

  explicit QueueOrders(const QueueConfig& config) { add_queues(config, true); }
  QueueOrders(const QueueOrders& original);
  QueueOrders& operator=(const QueueOrders&) = delete;

  /// Takes in the queues that the config has gained or, if `anew`, all of them.
  void add_queues(const QueueConfig& config, bool anew);
  /// Before any job is submitted, gives each of so many queues a copy of this order.
  void replace_all(const QueueOrder& order, std::size_t queues);
  /// Whether every queue goes by submission.
  bool empty() const { return orders_.empty(); }
  /// Null for one that goes by submission.
  QueueOrder* of(std::size_t queue) const {
    return queue < orders_.size() ? orders_[queue].get() : nullptr;
  }
  /// Whether a rank in one queue means what it does in any other.
  bool are_alike() const { return are_alike_; }

  History history() const;
  /// For orders that have counted no job. Throws if it is not of these.
  void resume(const History& history);

  Owner owner(std::string_view user, std::string_view account);
  bool knows(Owner owner) const {
    return owner.user < std::max<std::size_t>(users_.size(), 1) &&
           owner.account < std::max<std::size_t>(accounts_.size(), 1);
  }
  /// A job starts (1) or stops (-1).
  void count(const QueuedJob& job, int sign, Time now) {
    for (const std::unique_ptr<QueueOrder>& order : orders_) {
      if (order) order->count(job, sign, now);
    }
  }

 private:
  /// It ends with the last that is not null.
  std::vector<std::unique_ptr<QueueOrder>> orders_;
  bool are_alike_ = true;
  std::map<std::string, std::uint32_t> accounts_;
  std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> users_;
};

}  // namespace rq
