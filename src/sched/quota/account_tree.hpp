// A tree of accounts, each of which may have a quota, lend it, borrow more and be capped. It knows
// resources only by number, so one may as well be a count of jobs, or one kind of cpu.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "ledger/steps.hpp"

namespace rq {

using AccountId = std::uint32_t;
using ResourceId = std::uint32_t;
/// What one account has of one resource.
using BalanceId = std::uint32_t;

inline constexpr AccountId kNoAccount = std::numeric_limits<AccountId>::max();
inline constexpr BalanceId kNoBalance = std::numeric_limits<BalanceId>::max();

/// For those who count only the present, and give back what they have taken when it ends.
inline constexpr Window kAlways = {0, kHorizon};

struct Terms {
  /// Its own quota. Its whole quota also has what its children lend.
  Amount nominal = 0;
  /// How far it may go beyond its whole quota, on what is idle above it.
  Amount borrow = kUnbounded;
  /// How much of its whole quota its parent may hand to others. It keeps the rest.
  Amount lend = kUnbounded;
  /// The most that it and those below it may use, apart from what those keep.
  Amount cap = kUnbounded;

  /// For a tree without quotas, where only hard limits count.
  static Terms capped(Amount cap) { return {.nominal = kUnbounded, .cap = cap}; }
};

class AccountTree {
 public:
  /// There may be many roots. A parent must be added before its children.
  AccountId add_account(std::string name, AccountId parent = kNoAccount);
  /// Opens a balance there, and above it where there is none. All come before the first charge.
  BalanceId set_terms(AccountId account, ResourceId resource, Terms terms);

  std::size_t size() const { return accounts_.size(); }
  const std::string& name(AccountId account) const { return accounts_[account].name; }
  AccountId parent(AccountId account) const { return accounts_[account].parent; }
  std::span<const AccountId> children(AccountId id) const { return accounts_[id].children; }
  std::span<const BalanceId> balances(AccountId id) const { return accounts_[id].balances; }
  /// The account's own, or kNoBalance.
  BalanceId find(AccountId account, ResourceId resource) const;
  /// The one to charge: its own, or else the nearest above. kNoBalance if nothing limits it.
  BalanceId nearest(AccountId account, ResourceId resource) const;

  AccountId account(BalanceId id) const { return balances_[id].account; }
  ResourceId resource(BalanceId id) const { return balances_[id].resource; }
  /// That of the parent, or kNoBalance.
  BalanceId above(BalanceId id) const { return balances_[id].above; }
  const Terms& terms(BalanceId id) const { return balances_[id].terms; }
  /// Its nominal quota, and what its children lend.
  Amount quota(BalanceId id) const { return balances_[id].quota; }
  /// The part of that which it never lends.
  Amount kept(BalanceId id) const { return balances_[id].kept; }
  /// The most that its own terms let it use.
  Amount most(BalanceId id) const { return balances_[id].most; }

  /// Counts there and above. A negative amount takes an earlier charge back.
  void charge(BalanceId id, Amount amount, Window window = kAlways);
  /// Counts there and not above, which is quicker. It is for a trial that reads nothing above.
  void charge_alone(BalanceId id, Amount amount, Window window);
  /// At its peak in the window: its own use, and that of its children beyond what they keep.
  Amount used(BalanceId id, Window window = kAlways) const {
    const Balance& balance = balances_[id];
    if (is_timed_) return balance.use.peak(window);
    return window.start < kHorizon ? balance.steady_use : 0;
  }
  /// How much more every level up to the root allows. It is negative if one is overdrawn.
  Amount available(BalanceId id, Window window = kAlways) const;
  /// The same if nothing were used.
  Amount potential(BalanceId id) const { return available(id, kAfterAllJobs); }
  /// The lowest balance, from this one up, that has too little for the amount; or kNoBalance.
  BalanceId short_of(BalanceId id, Amount amount, Window window = kAlways) const;
  /// The first start at or after `from` at which the amount is available for that long, or
  /// kHorizon.
  Time earliest(BalanceId id, Amount amount, Time from, Time duration) const;

  /// Undoes the charges of its lifetime. Trials nest.
  class Trial {
   public:
    explicit Trial(AccountTree& tree) : tree_(tree), size_(tree.undo_.size()) {
      ++tree.open_trials_;
    }
    ~Trial();
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;

   private:
    AccountTree& tree_;
    std::size_t size_;
  };

 private:
  __extension__ using Sum = __int128;

  struct Account {
    std::string name;
    AccountId parent;
    std::vector<AccountId> children = {};
    std::vector<BalanceId> balances = {};
  };
  struct Balance {
    AccountId account;
    ResourceId resource;
    BalanceId above;
    Amount quota = 0;
    Amount kept = 0;
    Amount most = 0;
    Amount steady_use = 0;
    Profile use = {};
    Terms terms = {};
    Sum lent_by_children = 0;
  };
  struct Undo {
    BalanceId balance;
    Amount amount;
    Window window;
    bool is_alone = false;
  };

  BalanceId open(AccountId account, ResourceId resource);
  void add(BalanceId id, Amount amount, Window window);
  void add_steadily(BalanceId id, Amount amount);
  void start_timing();
  /// The first after `t`, there or above; or kHorizon.
  Time next_change(BalanceId id, Time t) const;

  std::vector<Account> accounts_;
  std::vector<Balance> balances_;
  std::vector<Undo> undo_;
  int open_trials_ = 0;
  /// Until a charge has another window than kAlways, each use is a number and no profile.
  bool is_timed_ = false;
};

}  // namespace rq
