// What each queue and cohort holds over time, against what it may. Reservations count too, so that
// a promised start is not lost for want of quota. `units` are by type throughout.
#pragma once

#include "sched/quota/statement.hpp"
#include "sched/supply.hpp"

namespace rq {

/// Whether a hold may go beyond its queue's own quota.
enum class Borrowing { kAllowed, kForbidden };

class Accounts {
 public:
  /// Throws, with the queue file's line, if a quota means nothing on this machine.
  Accounts(const QueueConfig& config, const Supply& supply);

  /// Undoes what is counted in its lifetime. Trials nest.
  struct Trial : AccountTree::Trial {
    explicit Trial(Accounts& accounts) : AccountTree::Trial(accounts.tree_) {}
  };

  bool limits(std::size_t queue) const { return !limits_[queue].empty(); }
  /// `sign` is 1 for a new hold and -1 for its end.
  void count(std::size_t queue, std::span<const Amount> units, Window window, int sign);
  /// Ends a hold as far as `is_borrowing` can tell, within a trial that asks nothing else.
  void discount_in_queue(std::size_t queue, std::span<const Amount> units, Window window);

  bool allows(std::size_t queue, std::span<const Amount> units, Window window,
              Borrowing borrowing) const;
  /// Whether the queue would be within its own quota at that instant, with so many more units.
  bool is_within_own(std::size_t queue, std::span<const Amount> more, Time t) const;
  /// Whether it is beyond its own quota of any type at that instant.
  bool is_beyond_own(std::size_t queue, Time t) const;
  /// By type: the most that one more hold may take, or kUnbounded.
  std::vector<Amount> headroom(std::size_t queue, Window window, Borrowing borrowing) const;
  /// The first start at or after `from` that is allowed, or kHorizon.
  Time earliest(std::size_t queue, std::span<const Amount> units, Time from, Time duration) const;
  /// Whether, at some time in the window, the queue is beyond its own quota of a type that both
  /// `held` has and the lender has a quota of.
  bool is_borrowing(std::size_t queue, std::span<const Amount> held, Window window,
                    std::size_t lender) const;

  /// Why the units are not allowed in the window, in a user's words; "" if they are.
  std::string objection(std::size_t queue, std::span<const Amount> units, Window window) const;

  /// Of the queues that have quotas, and their cohorts.
  Statement statement(Time now) const;

 private:
  /// One queue's quota of one type, which is also the number of the resource in the tree.
  struct Limit {
    std::string type_name;
    Supply::Stock stock;
    BalanceId balance;

    Amount part_of(std::span<const Amount> units) const {
      return stock.type < units.size() ? units[stock.type] : 0;
    }
  };

  bool is_exceeded(const Limit& limit, Window window) const;
  Amount headroom(const Limit& limit, Window window, Borrowing borrowing) const;

  AccountTree tree_;
  /// By queue.
  std::vector<std::vector<Limit>> limits_;
};

/// Of the quota's unit in that of the stock, rounded down so that the quota as it was written is
/// never exceeded. Throws if the units do not convert.
Amount in_unit_of(const Supply::Stock& stock, Amount amount, const Quota& quota);

/// "it takes 6 of cpu, and HOLDER has 2 left of 8"
std::string shortage_text(const Supply::Stock& stock, std::string_view type_name, Amount wanted,
                          std::string_view holder, Amount limit, Amount used);

}  // namespace rq
