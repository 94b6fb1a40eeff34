#include "kube/volcano/shares.hpp"

#include <fmt/core.h>

#include <cmath>

namespace rq::kube::volcano {
namespace {

using Kind = Configuration::Plugin::Kind;

constexpr AccountId kTop = 0;

bool is_above(Amount amount, double limit) { return static_cast<double>(amount) > limit; }

/// Volcano takes amounts to be equal within a tenth of its unit, which for a gpu is a thousandth.
double without_rounding_error(double amount, std::string_view type) {
  const double slack = type == "core" || type == "memory" ? 0.1 : 0.0001;
  return std::abs(std::round(amount) - amount) < slack ? std::round(amount) : amount;
}

}  // namespace

Shares::Shares(const Objects& objects, const Configuration& configuration,
               const ByName<Amount>& capacity)
    : configuration_(configuration), is_proportional_(configuration.has(Kind::kProportion)) {
  for (const auto& [type, amount] : capacity) {
    types_.push_back(type);
    total_.push_back(amount);
  }
  const Queue* const root = find_named(objects.queues, kRoot);
  accounts_.push_back({root != nullptr ? root : &root_, {tree_.add_account(kRoot)}});
  ids_[kRoot] = kTop;
  for (const auto& named : objects.queues) add_queue(objects, named.first);
  for (Account& account : accounts_) {
    account.guarantee = amounts_of(account.queue->guarantee);
    account.requested = account.inqueue = account.elastic = nothing();
  }
  // Only without a hierarchy is the cluster's size a limit that guarantees are taken from.
  const bool has_limits = is_proportional_ || configuration.has(Kind::kCapacity);
  set_limits(kTop, has_limits && !configuration.is_hierarchical
                       ? total_
                       : Amounts(types_.size(), 4 * kMostCounted));
}

AccountId Shares::add_queue(const Objects& objects, const std::string& name) {
  if (const AccountId* const known = find_named(ids_, name)) return *known;
  const Queue& queue = objects.queues.at(name);
  const AccountId parent = configuration_.is_hierarchical && !queue.parent.empty()
                               ? add_queue(objects, queue.parent)
                               : kTop;
  const AccountId id = ids_[name] = tree_.add_account(name, parent);
  std::vector<AccountId> path = accounts_[parent].path;
  path.push_back(id);
  accounts_.push_back({&queue, std::move(path)});
  return id;
}

void Shares::set_limits(AccountId id, const Amounts& most) {
  Account& account = accounts_[id];
  const bool is_ruled = is_proportional_ || configuration_.has(Kind::kCapacity);
  const bool has_capability = is_ruled && (id != kTop || configuration_.is_hierarchical);
  const Amounts capability = amounts_of(account.queue->capability);
  const Amounts deserved = amounts_of(account.queue->deserved);
  Amounts unpromised = most;
  for (ResourceId r = 0; r < types_.size(); ++r) {
    // For cpu and memory, 0 is no limit.
    const bool is_capped =
        capability[r] > 0 || (types_[r] != "core" && types_[r] != "memory" &&
                              account.queue->capability.find(resource_name(types_[r])) != nullptr);
    if (has_capability && is_capped) unpromised[r] = std::min(most[r], capability[r]);
    const bool is_limit = limits(r) && (id != kTop || configuration_.is_hierarchical);
    account.balances.push_back(
        tree_.set_terms(id, r, Terms::capped(is_limit ? unpromised[r] : kUnbounded)));
    const Amount own =
        configuration_.is_hierarchical ? deserved[r] : std::min(deserved[r], unpromised[r]);
    account.deserved.push_back(
        is_proportional_ ? 0 : static_cast<double>(std::max(own, account.guarantee[r])));
    for (const AccountId child : tree_.children(id)) {
      if (is_ruled) {
        unpromised[r] = std::max<Amount>(unpromised[r] - accounts_[child].guarantee[r], 0);
      }
    }
  }
  for (const AccountId child : tree_.children(id)) {
    Amounts own = unpromised;
    add(own, accounts_[child].guarantee, 1);
    set_limits(child, own);
  }
}

AccountId Shares::queue_named(std::string_view name) const {
  const AccountId* const id = find_named(ids_, name);
  return id == nullptr ? kNoAccount : *id;
}

Amounts Shares::amounts_of(std::span<const Units> each, Amount pods) const {
  Amounts amounts = nothing();
  for (const Units& units : each) {
    const std::size_t r = std::ranges::find(types_, units.type) - types_.begin();
    // Sums over jobs must not overflow, and more than the cluster has is as good as any more.
    if (r < types_.size()) {
      amounts[r] = std::min(saturating_multiply(units.amount, pods), total_[r] + 1);
    }
  }
  return amounts;
}

Amounts Shares::amounts_of(const ResourceList& list) const { return amounts_of(to_units(list), 1); }

void Shares::allocate(AccountId id, const Amounts& amounts, int sign) {
  for (std::size_t r = 0; r < amounts.size(); ++r) {
    tree_.charge(accounts_[id].balances[r], sign * amounts[r]);
  }
}

void Shares::count(AccountId id, const Load& load, int sign) {
  allocate(id, load.allocated, sign);
  for (const AccountId at : accounts_[id].path) {
    add(accounts_[at].requested, load.requested, sign);
    add(accounts_[at].inqueue, load.inqueue, sign);
    add(accounts_[at].elastic, load.elastic, sign);
  }
}

/// Water-filling: round by round, the queues that want more share what is left by their weights.
void Shares::divide() {
  constexpr int kMostRounds = 1000;
  if (!is_proportional_) return;
  std::vector<Account*> unsatisfied;
  for (Account& account : std::span(accounts_).subspan(1)) {
    std::ranges::fill(account.deserved, 0);
    if (std::ranges::any_of(account.requested, [](Amount amount) { return amount > 0; })) {
      unsatisfied.push_back(&account);
    }
  }
  std::vector<double> left(total_.begin(), total_.end());
  for (int round = 0; round < kMostRounds && !unsatisfied.empty(); ++round) {
    double weights = 0;
    for (const Account* account : unsatisfied) {
      weights += static_cast<double>(account->queue->weight);
    }
    const std::vector<double> offered = left;
    std::erase_if(unsatisfied, [&](Account* account) {
      bool has_grown = false;
      bool wants_more = false;
      for (std::size_t r = 0; r < left.size(); ++r) {
        const auto most =
            static_cast<double>(std::min(account->requested[r], tree_.most(account->balances[r])));
        const double part = offered[r] * (static_cast<double>(account->queue->weight) / weights);
        double& deserved = account->deserved[r];
        const double before = std::exchange(
            deserved,
            std::max(std::min(deserved + part, most), static_cast<double>(account->guarantee[r])));
        left[r] -= deserved - before;
        has_grown |= deserved != before;
        wants_more |= is_above(account->requested[r], deserved);
      }
      return !has_grown || !wants_more;
    });
    for (double& amount : left) amount = std::max(amount, 0.0);
  }
  for (Account& account : accounts_) {
    for (std::size_t r = 0; r < types_.size(); ++r) {
      account.deserved[r] = without_rounding_error(account.deserved[r], types_[r]);
    }
  }
}

template <class Exceeds>
BalanceId Shares::first_short(AccountId id, const Amounts& wanted, Exceeds exceeds) const {
  for (; id != kNoAccount; id = tree_.parent(id)) {
    for (std::size_t r = 0; r < wanted.size(); ++r) {
      const BalanceId balance = accounts_[id].balances[r];
      if (wanted[r] > 0 && limits(r) && exceeds(id, r, tree_.most(balance))) return balance;
    }
  }
  return kNoBalance;
}

BalanceId Shares::short_for_ever(AccountId id, const Amounts& quorum) const {
  return first_short(id, quorum,
                     [&](AccountId, std::size_t r, Amount most) { return quorum[r] > most; });
}

BalanceId Shares::short_to_enqueue(AccountId id, const Amounts& quorum) const {
  return first_short(id, quorum, [&](AccountId at, std::size_t r, Amount most) {
    return quorum[r] + allocated(at, r) + accounts_[at].inqueue[r] - accounts_[at].elastic[r] >
           most;
  });
}

BalanceId Shares::short_to_allocate(AccountId id, const Amounts& more) const {
  return first_short(id, more, [&](AccountId at, std::size_t r, Amount most) {
    const Amount future = allocated(at, r) + more[r];
    return is_proportional_ ? at == id && is_above(future, accounts_[at].deserved[r])
                            : future > most;
  });
}

std::string Shares::shortage_text(BalanceId lacking, const Amounts& wanted, Window window) const {
  const AccountId id = tree_.account(lacking);
  const ResourceId r = tree_.resource(lacking);
  const std::string holder = fmt::format("queue '{}'", tree_.name(id));
  const Amount most = tree_.most(lacking);
  const Amount used = tree_.used(lacking, window);
  const auto deserved = static_cast<Amount>(accounts_[id].deserved[r]);
  if (wanted[r] > most - used) {
    return "quota: " + shortage_of(types_[r], wanted[r], holder, most, used);
  }
  if (wanted[r] + used + accounts_[id].inqueue[r] - accounts_[id].elastic[r] > most &&
      (!is_proportional_ || wanted[r] + used <= deserved || deserved == 0)) {
    return "quota: " +
           shortage_of(types_[r], wanted[r], holder, most, used + accounts_[id].inqueue[r]) +
           ", counting the jobs that are enqueued";
  }
  return "quota: " + shortage_of(types_[r], wanted[r], holder, deserved, used) +
         ", which is its share by weight";
}

const std::string* Shares::overcommitted(const Amounts& quorum, const Amounts* used) const {
  for (std::size_t r = 0; r < quorum.size() && configuration_.has(Kind::kOvercommit); ++r) {
    const Amount future = quorum[r] + accounts_[kTop].inqueue[r] +
                          (used != nullptr ? (*used)[r] : allocated(kTop, r));
    const double most = without_rounding_error(
        static_cast<double>(total_[r]) * configuration_.overcommit_factor, types_[r]);
    if (quorum[r] > 0 && limits(r) && is_above(future, most)) return &types_[r];
  }
  return nullptr;
}

bool Shares::borrows(AccountId id, const Amounts& of) const {
  for (std::size_t r = 0; r < of.size() && configuration_.has(Kind::kCapacity); ++r) {
    const double deserved = accounts_[id].deserved[r];
    if (of[r] > 0 && limits(r) && (deserved > 0 || !deserves_any(id)) &&
        is_above(allocated(id, r), deserved)) {
      return true;
    }
  }
  return false;
}

/// Under capacity it is enough that one resource stays within what the queue deserves.
bool Shares::may_reclaim(AccountId id, const Amounts& more) const {
  if (is_proportional_) return short_to_allocate(id, more) == kNoBalance;
  if (!configuration_.has(Kind::kCapacity)) return true;
  bool is_deserved = false;
  for (std::size_t r = 0; r < more.size(); ++r) {
    if (more[r] == 0 || !limits(r)) continue;
    if (allocated(id, r) + more[r] > tree_.most(accounts_[id].balances[r])) return false;
    is_deserved |= !is_above(allocated(id, r) + more[r], accounts_[id].deserved[r]);
  }
  return is_deserved;
}

bool Shares::is_beyond_deserved(AccountId id) const {
  for (std::size_t r = 0; r < types_.size(); ++r) {
    if (is_above(allocated(id, r), accounts_[id].deserved[r])) return true;
  }
  return false;
}

bool Shares::can_spare(AccountId id, const Amounts& pod) const {
  const Account& account = accounts_[id];
  bool deserves_some = false;
  bool has_more = false;
  for (std::size_t r = 0; r < pod.size(); ++r) {
    if (allocated(id, r) - pod[r] < account.guarantee[r]) return false;
    if (pod[r] == 0 || !limits(r) || account.deserved[r] == 0) continue;
    deserves_some = true;
    has_more |= is_above(allocated(id, r), account.deserved[r]);
  }
  return has_more || !deserves_some;
}

bool Shares::overlap(const Amounts& a, const Amounts& b) const {
  for (std::size_t r = 0; r < a.size(); ++r) {
    if (a[r] > 0 && b[r] > 0 && limits(r)) return true;
  }
  return false;
}

double Shares::dominant_share(const Amounts& amounts) const {
  double share = 0;
  for (std::size_t r = 0; r < amounts.size(); ++r) {
    if (total_[r] > 0) {
      share = std::max(share, static_cast<double>(amounts[r]) / static_cast<double>(total_[r]));
    }
  }
  return share;
}

bool Shares::deserves_any(AccountId id) const {
  return std::ranges::any_of(accounts_[id].deserved, [](double amount) { return amount > 0; });
}

double Shares::share(AccountId id) const {
  double share = is_proportional_ || deserves_any(id) ? 0 : 1;
  for (std::size_t r = 0; r < types_.size(); ++r) {
    const double deserved = accounts_[id].deserved[r];
    if (deserved > 0) share = std::max(share, static_cast<double>(allocated(id, r)) / deserved);
  }
  return share;
}

std::size_t Shares::common_depth(AccountId a, AccountId b) const {
  const std::vector<AccountId>& path = accounts_[a].path;
  return std::ranges::mismatch(path, accounts_[b].path).in1 - path.begin();
}

/// By priority, and then by the shares of the two children of their common ancestor.
bool Shares::goes_before(AccountId a, AccountId b) const {
  if (a == b) return false;
  if (queue(a).priority != queue(b).priority) return queue(a).priority > queue(b).priority;
  const std::size_t depth = common_depth(a, b);
  const auto standing = [&](AccountId leaf) {
    const std::vector<AccountId>& path = accounts_[leaf].path;
    const AccountId id = path[std::min(depth, path.size() - 1)];
    return std::tuple(share(id), !deserves_any(id), id);
  };
  return standing(a) < standing(b);
}

bool Shares::yields_before(AccountId a, AccountId b, AccountId to) const {
  const std::size_t first = common_depth(a, to);
  const std::size_t second = common_depth(b, to);
  return first != second ? first > second : goes_before(b, a);
}

/// In a tree where each has what it deserves as its quota.
Statement Shares::statement() const {
  AccountTree by_deserved;
  for (AccountId id = 0; id < size(); ++id) {
    by_deserved.add_account(tree_.name(id), tree_.parent(id));
    for (ResourceId r = 0; r < types_.size(); ++r) {
      Amount own = id == kTop ? total_[r] : static_cast<Amount>(accounts_[id].deserved[r]);
      for (const AccountId child : tree_.children(id)) {
        own -= static_cast<Amount>(accounts_[child].deserved[r]);
      }
      if (limits(r)) {
        by_deserved.set_terms(
            id, r,
            {.nominal = std::max<Amount>(own, 0), .cap = tree_.most(accounts_[id].balances[r])});
      }
    }
  }
  for (AccountId id = 1; id < size(); ++id) {
    for (const BalanceId balance : by_deserved.balances(id)) {
      if (is_leaf(id)) by_deserved.charge(balance, allocated(id, by_deserved.resource(balance)));
    }
  }
  const auto describe = [&](ResourceId r) {
    return QuotaLine{"", std::string(resource_name(types_[r])), std::string(unit_of(types_[r]))};
  };
  return statement_of(by_deserved, kAlways, describe, [&](AccountId id, AccountStatement& account) {
    account.share = id == kTop ? 0 : share(id);
  });
}

}  // namespace rq::kube::volcano
