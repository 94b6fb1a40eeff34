// What each Queue may hold and what it deserves, as the proportion and capacity plugins have it.
#pragma once

#include "kube/queueing/demand.hpp"
#include "kube/volcano/objects.hpp"

namespace rq::kube::volcano {

/// By resource. The number of pods is one, but only shares heed it.
using Amounts = std::vector<Amount>;

inline void add(Amounts& sum, const Amounts& more, Amount times) {
  for (std::size_t r = 0; r < sum.size(); ++r) sum[r] += times * more[r];
}

class Shares {
 public:
  /// Of a queue's jobs.
  struct Load {
    Amounts allocated;
    /// By the pods that exist, with a node or without.
    Amounts requested;
    /// The quorums that are enqueued and wait, and what runs beyond quorums.
    Amounts inqueue;
    Amounts elastic;
  };

  /// The objects must have been checked. They and the configuration must outlive this.
  Shares(const Objects& objects, const Configuration& configuration,
         const ByName<Amount>& capacity);

  /// kNoAccount if there is no such Queue.
  AccountId queue_named(std::string_view name) const;
  const Queue& queue(AccountId id) const { return *accounts_[id].queue; }
  std::size_t size() const { return accounts_.size(); }
  bool is_leaf(AccountId id) const { return tree_.children(id).empty(); }
  std::span<const std::string> types() const { return types_; }
  Amounts nothing() const { return Amounts(types_.size()); }
  Amounts amounts_of(std::span<const Units> each, Amount pods) const;

  /// `sign` is 1 or -1.
  void count(AccountId id, const Load& load, int sign);
  void allocate(AccountId id, const Amounts& amounts, int sign);
  /// Works out anew what each queue deserves, where that follows from what they all request.
  void divide();

  /// Each is the account and resource of which there is too little, or kNoBalance.
  BalanceId short_for_ever(AccountId id, const Amounts& quorum) const;
  BalanceId short_to_enqueue(AccountId id, const Amounts& quorum) const;
  BalanceId short_to_allocate(AccountId id, const Amounts& more) const;
  /// In a user's words, for one of those.
  std::string shortage_text(BalanceId lacking, const Amounts& wanted, Window window) const;
  /// The resource of which the cluster would have too much enqueued. `used` is null if all that
  /// runs is in these queues.
  const std::string* overcommitted(const Amounts& quorum, const Amounts* used) const;

  /// Whether it has more than it deserves of what those amounts have.
  bool borrows(AccountId id, const Amounts& of) const;
  bool may_reclaim(AccountId id, const Amounts& more) const;
  /// Whether proportion, or capacity, would let the queue's pod be reclaimed.
  bool is_beyond_deserved(AccountId id) const;
  bool can_spare(AccountId id, const Amounts& pod) const;
  bool overlap(const Amounts& a, const Amounts& b) const;
  /// Of the whole cluster.
  double dominant_share(const Amounts& amounts) const;

  bool goes_before(AccountId a, AccountId b) const;
  /// Whether the first gives up its pods before the second, to that queue.
  bool yields_before(AccountId a, AccountId b, AccountId to) const;
  Statement statement() const;

 private:
  struct Account {
    const Queue* queue;
    /// From the root to itself.
    std::vector<AccountId> path;
    std::vector<BalanceId> balances = {};
    Amounts guarantee = {};
    std::vector<double> deserved = {};
    Amounts requested = {};
    Amounts inqueue = {};
    Amounts elastic = {};
  };

  AccountId add_queue(const Objects& objects, const std::string& name);
  Amounts amounts_of(const ResourceList& list) const;
  void set_limits(AccountId id, const Amounts& most);
  bool limits(std::size_t resource) const { return types_[resource] != kPodsType; }
  Amount allocated(AccountId id, std::size_t r) const {
    return tree_.used(accounts_[id].balances[r]);
  }
  bool deserves_any(AccountId id) const;
  double share(AccountId id) const;
  std::size_t common_depth(AccountId a, AccountId b) const;
  template <class Exceeds>
  BalanceId first_short(AccountId id, const Amounts& wanted, Exceeds exceeds) const;

  const Configuration& configuration_;
  bool is_proportional_;
  Queue root_;
  std::vector<std::string> types_;
  Amounts total_;
  AccountTree tree_;
  std::vector<Account> accounts_;
  ByName<AccountId> ids_;
};

}  // namespace rq::kube::volcano
