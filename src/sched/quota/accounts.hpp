// What each queue and cohort holds over time, against what it may. Reservations count too, so that
// a promised start is not lost for want of quota. `units` are by type throughout.
#pragma once

#include "sched/supply.hpp"

namespace rq {

/// Whether a hold may go beyond its queue's own quota.
enum class Borrowing { kAllowed, kForbidden };

class Accounts {
 public:
  /// Throws, with the queue file's line, if a quota means nothing on this machine.
  Accounts(const QueueConfig& config, const Supply& supply);

  /// Undoes what is counted in its lifetime. Trials nest.
  class Trial {
   public:
    explicit Trial(Accounts& accounts) : accounts_(accounts), size_(accounts.undo_.size()) {
      ++accounts.open_trials_;
    }
    ~Trial();
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;

   private:
    Accounts& accounts_;
    std::size_t size_;
  };

  bool limits(std::size_t queue) const { return !accounts_[queue].empty(); }
  /// `sign` is 1 for a new hold and -1 for its end.
  void count(std::size_t queue, std::span<const Amount> units, Window window, int sign);

  bool allows(std::size_t queue, std::span<const Amount> units, Window window,
              Borrowing borrowing) const;
  /// Whether the queue would be within its own quota at that instant, with so many more units.
  bool is_within_own(std::size_t queue, std::span<const Amount> more, Time t) const;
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

 private:
  /// One queue's quota of one type.
  struct Account {
    const QueueSpec* queue;
    std::string type_name;
    Supply::Stock stock;
    Amount own;
    /// With all that it may borrow.
    Amount most;
    /// Its index in `shared_`.
    std::size_t cohort;
    /// The part of `own` that is never lent.
    Amount kept;
    Profile use = {};

    Amount part_of(std::span<const Amount> units) const {
      return stock.type < units.size() ? units[stock.type] : 0;
    }
    /// `holder` is its queue or its cohort, whose `limit` leaves too little.
    std::string shortage(Amount wanted, std::string_view holder, Amount limit, Amount used) const;
  };
  /// The quotas of one type in one cohort, together. A queue without a cohort is one by itself.
  struct Shared {
    Amount total = 0;
    Profile use = {};
    /// Those that keep some of their quota, by queue and index.
    std::vector<std::pair<std::size_t, std::size_t>> keepers = {};
  };

  /// Indexes into `shared_`, by cohort and type.
  using Cohorts = std::map<std::pair<std::string, TypeId>, std::size_t>;

  /// For the last queue of `accounts_`.
  void open_account(const QueueSpec& queue, const Quota& quota, const Supply::Stock& stock,
                    Cohorts& cohorts);
  void add(Account& account, Window window, Amount units);
  Amount headroom(const Account& account, Window window, Borrowing borrowing) const;
  /// The cohort's total, less the idle quota that the other queues keep.
  Amount open_to(const Account& account, Window window) const;

  std::vector<std::vector<Account>> accounts_;
  std::vector<Shared> shared_;

  struct Undo {
    Account* account;
    Window window;
    Amount units;
  };
  std::vector<Undo> undo_;
  int open_trials_ = 0;
};

}  // namespace rq
