// ClusterQueues and their cohorts as accounts, with a resource for each flavor of each type, and
// the workloads that hold their quota.
#pragma once

#include <set>

#include "kube/kueue/objects.hpp"
#include "sched/dispatcher.hpp"

namespace rq::kube::kueue {

struct Use {
  BalanceId balance;
  Amount amount;
};

/// Adds to what is there for that balance.
void add_use(std::vector<Use>& uses, Use more);

/// An admitted workload.
struct Holder {
  AccountId queue;
  Priority priority;
  /// Rising with creation, and with admission. No two were admitted together.
  std::uint64_t created;
  std::int64_t admitted;
  std::vector<Use> uses;
  /// Exactly one is set.
  QueuedJob* job = nullptr;
  const Stranger* stranger = nullptr;
};

/// The lowest priority goes first, and then the last to be admitted.
struct IsEvictedSooner {
  bool operator()(const Holder* a, const Holder* b) const {
    return a->priority != b->priority ? a->priority < b->priority : a->admitted > b->admitted;
  }
};

/// The dominant share of what is borrowed, over the weight. Any at weight 0 is above all others.
struct Share {
  bool is_weightless = false;
  double value = 0;

  bool operator==(const Share&) const = default;
  bool operator<(const Share& other) const {
    return std::tie(is_weightless, value) < std::tie(other.is_weightless, other.value);
  }
};

class QuotaTree {
 public:
  using Holders = std::set<const Holder*, IsEvictedSooner>;

  /// They must have been checked, and must outlive this.
  explicit QuotaTree(const Objects& objects);

  const Objects& objects() const { return objects_; }
  const Configuration& configuration() const { return configuration_; }
  bool is_fair() const { return !configuration_.strategies.empty(); }
  const AccountTree& accounts() const { return accounts_; }
  /// kNoAccount if there is no such ClusterQueue.
  AccountId queue_named(std::string_view name) const;
  /// Null for a cohort.
  const ClusterQueue* queue(AccountId id) const { return members_[id].queue; }
  AccountId root(AccountId id) const { return members_[id].root; }
  /// kNoBalance if the account has no quota of it.
  BalanceId balance(AccountId id, const std::string& flavor, const std::string& type) const;
  const std::string& type(BalanceId id) const { return types_[type_of_[accounts_.resource(id)]]; }

  void admit(const Holder& holder);
  void release(const Holder& holder);
  const Holders& holders(AccountId queue) const { return members_[queue].holders; }
  /// The uses are all of one queue, and `sign` is 1 or -1.
  void charge(std::span<const Use> uses, int sign);

  bool would_borrow(Use use) const {
    return accounts_.used(use.balance) + use.amount > accounts_.quota(use.balance);
  }
  bool is_available(std::span<const Use> uses) const;
  /// Whether the account is beyond its quota of any of these.
  bool borrows(AccountId id, std::span<const ResourceId> resources) const;
  bool borrows(AccountId id) const;
  /// What a use leaves for the parent to cover, beyond the account's idle quota that it keeps.
  Use passed_up(Use use) const;
  /// The lowest balance, from that of the use up, whose quota covers it; or else the root's.
  BalanceId cover_of(Use use) const;
  /// The height of that one's account: 0 for a queue.
  int level(Use use) const { return members_[accounts_.account(cover_of(use))].height; }
  Share share(AccountId id) const;

  Statement statement() const;

 private:
  struct Member {
    const ClusterQueue* queue = nullptr;
    double weight = 1;
    AccountId root = kNoAccount;
    int height = 0;
    /// By type: what its members could have if all were idle, in all flavors.
    std::vector<double> lendable = {};
    Holders holders = {};
    /// Both are forgotten when anything is charged at or below it.
    mutable std::optional<Share> share = {};
    mutable std::optional<bool> borrows = {};
  };

  Share work_out_share(AccountId id) const;
  AccountId add_cohort(const std::string& name);
  AccountId add_member(const std::string& name, const Cohort& terms);

  const Objects& objects_;
  Configuration configuration_;
  AccountTree accounts_;
  std::vector<Member> members_;
  ByName<AccountId> queues_;
  ByName<AccountId> cohorts_;
  /// By flavor and type.
  std::map<std::pair<std::string, std::string>, ResourceId> resources_;
  /// By resource.
  std::vector<std::string> flavor_of_;
  std::vector<std::size_t> type_of_;
  std::vector<std::string> types_;
  mutable std::vector<double> borrowed_;
};

}  // namespace rq::kube::kueue
