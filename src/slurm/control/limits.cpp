#include "slurm/control/limits.hpp"

#include <fmt/core.h>

#include <set>

#include "base/spelling.hpp"

namespace rq::slurm {
namespace {

/// In which nothing is in use.
constexpr Window kAfterAll = {kHorizon, kHorizon + 1};

/// As squeue has it. The names are less regular than the limits.
std::string code_of(const Bound& bound) {
  const std::string& resource = bound.resource;
  const std::string_view who = bound.is_of_qos ? "QOS" : "Assoc";
  if (bound.kind == Bound::kLicense) return "Licenses";
  if (resource == kWallTime) return fmt::format("{}MaxWallDurationPerJobLimit", who);
  const bool is_count = resource == kRunningJobs || resource == kSubmittedJobs;
  const bool says_mem = bound.kind == Bound::kGroup || !bound.is_of_qos;
  const std::string_view what = resource == "cpu"          ? "Cpu"
                                : resource == "node"       ? "Node"
                                : resource == "mem"        ? (says_mem ? "Mem" : "Memory")
                                : resource == "billing"    ? "Billing"
                                : resource == kRunningJobs ? "Jobs"
                                : resource == kSubmittedJobs
                                    ? (bound.kind == Bound::kGroup ? "SubmitJobs" : "SubmitJob")
                                : resource.starts_with("license/") ? "License"
                                                                   : "GRES";
  const std::string_view end = is_count || what == "Cpu" || what == "Node" ? "Limit" : "";
  switch (bound.kind) {
    case Bound::kGroup:
      return fmt::format("{}Grp{}{}", who, what, what == "Mem" ? "Limit" : end);
    case Bound::kMinPerJob:
      return fmt::format("QOSMin{}{}", what, what == "Cpu" ? "NotSatisfied" : "");
    case Bound::kPerNode:
      return fmt::format("{}Max{}PerNode", who, what);
    case Bound::kPerAccount:
      return fmt::format("Max{}PerAccount", what);
    case Bound::kPerUser:
      return fmt::format("{}Max{}{}{}", who, what, bound.is_of_qos ? "PerUser" : "", end);
    default:
      return fmt::format("{}Max{}PerJob{}", who, what, end);
  }
}

std::string tres_text(std::string_view resource, Amount amount) {
  if (resource == kWallTime) return limit_text(amount);
  if (resource == "mem") return mib_text(amount) + " of memory";
  if (resource == "cpu" || resource == "node") {
    return counted(amount, resource == "cpu" ? "CPU" : "node");
  }
  if (resource == kRunningJobs) return counted(amount, "running job");
  if (resource == kSubmittedJobs) return counted(amount, "submitted job");
  return fmt::format("{} of {}", amount, resource);
}

Reason reason_for(const Bound& bound, Amount wanted, Amount used) {
  // In the order of the kinds.
  constexpr std::string_view kScopes[] = {
      " to a job", " of a job", " on a node", " in all", " to a user", " to an account", ""};
  const std::string_view verb = bound.kind == Bound::kMinPerJob ? "asks at least"
                                : bound.kind == Bound::kLicense ? "has"
                                                                : "allows";
  return {
      code_of(bound),
      fmt::format("{} {}, and {} {} {}{}{}",
                  bound.resource == kWallTime ? "its time limit is" : "it counts as",
                  tres_text(bound.resource, wanted), bound.holder, verb,
                  tres_text(bound.resource, bound.amount), kScopes[bound.kind],
                  used > 0 ? fmt::format(", with {} now", tres_text(bound.resource, used)) : "")};
}

std::string holder_of(const Association& association) {
  return association.user.empty()
             ? "the account " + association.account
             : fmt::format("the association of {} in {}", association.user, association.account);
}

}  // namespace

LimitBook::LimitBook(const Config& config, const Accounting& accounting)
    : config_(&config), associations_(accounting.associations.size()) {
  for (const Association& association : accounting.associations) {
    const AccountId id = tree_.add_account(
        association.account,
        tree_.size() == 0 ? kNoAccount : static_cast<AccountId>(association.parent));
    for (const auto& [resource, amount] : association.limits.group) {
      cap(id, {Bound::kGroup, resource, amount, holder_of(association), false});
    }
  }
}

ResourceId LimitBook::number_of(const std::string& resource) {
  return resources_.try_emplace(resource, resources_.size()).first->second;
}

BalanceId LimitBook::cap(AccountId account, Bound bound) {
  const BalanceId balance =
      tree_.set_terms(account, number_of(bound.resource), Terms::capped(bound.amount));
  bounds_.emplace(balance, std::move(bound));
  return balance;
}

BalanceId LimitBook::counter_for(const std::string& whose, Bound bound) {
  const std::string key =
      fmt::format("{}\n{}\n{}", whose, static_cast<int>(bound.kind), bound.resource);
  if (!counters_.contains(key)) counters_[key] = cap(tree_.add_account(whose), std::move(bound));
  return counters_[key];
}

std::shared_ptr<const Standing> LimitBook::standing_of(std::size_t association, std::size_t qos,
                                                       std::size_t partition,
                                                       const Accounting& accounting) {
  std::shared_ptr<const Standing>& known = standings_[{association, qos, partition}];
  if (known) return known;
  Standing standing;
  std::set<std::pair<Bound::Kind, std::string>> set_already;
  // `whose` tells a counter from others of its kind; a limit on each job has none.
  const auto add = [&](Bound::Kind kind, const Tres& limits, const std::string& holder,
                       bool is_of_qos, const std::string& whose) {
    for (const auto& [resource, amount] : limits) {
      const bool is_first = set_already.emplace(kind, resource).second;
      Bound bound{kind, resource, amount, holder, is_of_qos};
      if (!whose.empty()) {
        standing.counters.push_back({counter_for(whose, std::move(bound)), resource, is_first});
      } else if (is_first) {
        standing.of_each_job.push_back(std::move(bound));
      }
    }
  };
  const auto add_of_each_job = [&](const Limits& limits, const std::string& holder,
                                   bool is_of_qos) {
    add(Bound::kPerJob, limits.per_job, holder, is_of_qos, "");
    add(Bound::kMinPerJob, limits.min_per_job, holder, is_of_qos, "");
    add(Bound::kPerNode, limits.per_node, holder, is_of_qos, "");
    std::ranges::copy(limits.doubts, std::back_inserter(standing.doubts));
  };
  add(Bound::kLicense, config_->licenses, "the cluster", false, "licenses");
  if (!config_->enforces_limits) {
    return known = std::make_shared<const Standing>(std::move(standing));
  }

  const Association& own = accounting.associations[association];
  std::vector<std::size_t> in_order = {qos};
  const std::optional<std::size_t> of_partition =
      accounting.find_qos(config_->partitions[partition].qos);
  if (of_partition && *of_partition != qos) {
    in_order.insert(in_order.begin() + (accounting.qos[qos].overrides_partition_qos ? 1 : 0),
                    *of_partition);
  }
  for (const std::size_t index : in_order) {
    const Qos& one = accounting.qos[index];
    const std::string holder = "the QOS " + one.name;
    standing.denies_on_limit |= one.denies_on_limit;
    add_of_each_job(one.limits, holder, true);
    add(Bound::kGroup, one.limits.group, holder, true, holder);
    add(Bound::kPerUser, one.limits.per_user, holder, true, holder + "\n" + own.user);
    add(Bound::kPerAccount, one.limits.per_account, holder, true, holder + "\n" + own.account);
  }
  std::optional<AccountId> account;
  accounting.walk_up(association, [&](std::size_t index) {
    const Association& level = accounting.associations[index];
    if (!account && index < associations_) account = index;
    add_of_each_job(level.limits, holder_of(level), false);
    Tres inherited = level.limits.per_user;
    std::erase_if(inherited, [&](auto& one) {
      return set_already.contains({Bound::kPerUser, one.first});
    });
    add(Bound::kPerUser, inherited, holder_of(level), false, std::to_string(association));
  });
  for (const auto& [resource, number] : resources_) {
    const BalanceId balance = tree_.nearest(*account, number);
    if (balance == kNoBalance) continue;
    standing.counters.push_back(
        {balance, resource, !set_already.contains({Bound::kGroup, resource})});
  }
  if (std::ranges::count(standing.counters, "node", &Standing::Counter::resource) > 0) {
    standing.doubts.push_back({Doubt::kWait,
                               "a limit on the nodes of several jobs counts a shared node once in "
                               "Slurm, and once for each job here"});
  }
  return known = std::make_shared<const Standing>(std::move(standing));
}

BalanceId LimitBook::short_of(const Standing& standing, const Tres& tres, Window window) const {
  for (const Standing::Counter& counter : standing.counters) {
    const Amount amount = amount_in(tres, counter.resource);
    if (!counter.is_enforced || amount == 0) continue;
    const BalanceId balance = tree_.short_of(counter.balance, amount, window);
    if (balance != kNoBalance) return balance;
  }
  return kNoBalance;
}

std::optional<Reason> LimitBook::lasting_objection(const Standing& standing, const Tres& tres,
                                                   Time limit) const {
  for (const Bound& bound : standing.of_each_job) {
    Amount amount = bound.resource == kWallTime ? limit : amount_in(tres, bound.resource);
    if (bound.kind == Bound::kPerNode) amount /= std::max<Amount>(amount_in(tres, "node"), 1);
    if (bound.kind == Bound::kMinPerJob ? amount < bound.amount : amount > bound.amount) {
      return reason_for(bound, amount, 0);
    }
  }
  const BalanceId balance = short_of(standing, tres, kAfterAll);
  if (balance == kNoBalance) return std::nullopt;
  return reason_for(bounds_.at(balance), amount_in(tres, bounds_.at(balance).resource), 0);
}

std::optional<Reason> LimitBook::objection(const Standing& standing, const Tres& tres) const {
  const BalanceId balance = short_of(standing, tres, kAlways);
  if (balance == kNoBalance) return std::nullopt;
  const Bound& bound = bounds_.at(balance);
  return reason_for(bound, amount_in(tres, bound.resource), tree_.used(balance));
}

void LimitBook::count(const Standing& standing, const Tres& tres, Amount sign) {
  for (const Standing::Counter& counter : standing.counters) {
    tree_.charge(counter.balance, sign * amount_in(tres, counter.resource));
  }
}

}  // namespace rq::slurm
