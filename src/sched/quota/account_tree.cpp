#include "sched/quota/account_tree.hpp"

#include <algorithm>
#include <utility>

namespace rq {

AccountId AccountTree::add_account(std::string name, AccountId parent) {
  const auto id = static_cast<AccountId>(accounts_.size());
  accounts_.push_back({std::move(name), parent});
  if (parent != kNoAccount) accounts_[parent].children.push_back(id);
  return id;
}

BalanceId AccountTree::find(AccountId account, ResourceId resource) const {
  for (const BalanceId id : accounts_[account].balances) {
    if (balances_[id].resource == resource) return id;
  }
  return kNoBalance;
}

BalanceId AccountTree::nearest(AccountId account, ResourceId resource) const {
  for (; account != kNoAccount; account = parent(account)) {
    if (const BalanceId id = find(account, resource); id != kNoBalance) return id;
  }
  return kNoBalance;
}

BalanceId AccountTree::open(AccountId account, ResourceId resource) {
  if (account == kNoAccount) return kNoBalance;
  if (const BalanceId id = find(account, resource); id != kNoBalance) return id;
  const BalanceId above = open(parent(account), resource);
  balances_.push_back({account, resource, above});
  return accounts_[account].balances.emplace_back(balances_.size() - 1);
}

BalanceId AccountTree::set_terms(AccountId account, ResourceId resource, Terms terms) {
  const BalanceId own = open(account, resource);
  balances_[own].terms = terms;
  Amount more_lent = 0;
  for (BalanceId id = own; id != kNoBalance; id = above(id)) {
    Balance& balance = balances_[id];
    const Amount lent = balance.quota - balance.kept;
    balance.lent_by_children += more_lent;
    balance.quota = static_cast<Amount>(
        std::min<Sum>(balance.lent_by_children + balance.terms.nominal, kUnbounded));
    const bool is_root = balance.above == kNoBalance;
    balance.kept = is_root ? 0 : std::max<Amount>(balance.quota - balance.terms.lend, 0);
    balance.most = std::min(saturating_add(balance.quota, is_root ? 0 : balance.terms.borrow),
                            balance.terms.cap);
    more_lent = balance.quota - balance.kept - lent;
  }
  return own;
}

void AccountTree::charge(BalanceId id, Amount amount, Window window) {
  if (amount == 0) return;
  add(id, amount, window);
  if (open_trials_ > 0) undo_.push_back({id, amount, window});
}

void AccountTree::charge_alone(BalanceId id, Amount amount, Window window) {
  if (!is_timed_) start_timing();
  balances_[id].use.add(window, amount);
  undo_.push_back({id, amount, window, true});
}

void AccountTree::add_steadily(BalanceId id, Amount amount) {
  for (; id != kNoBalance && amount != 0; id = above(id)) {
    Balance& balance = balances_[id];
    const Amount before = std::max(balance.steady_use, balance.kept);
    balance.steady_use += amount;
    amount = std::max(balance.steady_use, balance.kept) - before;
  }
}

void AccountTree::start_timing() {
  for (Balance& balance : balances_) balance.use.add(kAlways, balance.steady_use);
  is_timed_ = true;
}

void AccountTree::add(BalanceId id, Amount amount, Window window) {
  if (!is_timed_) {
    if (window == kAlways) return add_steadily(id, amount);
    start_timing();
  }
  for (; id != kNoBalance && balances_[id].kept == 0; id = above(id)) {
    balances_[id].use.add(window, amount);
  }
  if (id == kNoBalance) return;
  // Only what goes beyond the kept part reaches the parent, and that differs from step to step.
  Balance& balance = balances_[id];
  const auto beyond = [&](Amount use) { return std::max<Amount>(use - balance.kept, 0); };
  Time from = window.start;
  Amount use = 0;
  const auto pass_up_until = [&](Time end) {
    const Amount more = beyond(use + amount) - beyond(use);
    if (from < end && more != 0) add(balance.above, more, {from, end});
    from = std::max(from, end);
  };
  for (const auto& step : balance.use.from(window.start)) {
    if (step.time >= window.end) break;
    pass_up_until(step.time);
    use = step.value;
  }
  pass_up_until(window.end);
  balance.use.add(window, amount);
}

AccountTree::Trial::~Trial() {
  for (std::vector<Undo>& undo = tree_.undo_; undo.size() > size_; undo.pop_back()) {
    const auto [id, amount, window, is_alone] = undo.back();
    if (is_alone) {
      tree_.balances_[id].use.add(window, -amount);
    } else {
      tree_.add(id, -amount, window);
    }
  }
  --tree_.open_trials_;
}

Amount AccountTree::available(BalanceId id, Window window) const {
  const Balance& balance = balances_[id];
  const Amount use = used(id, window);
  if (balance.above == kNoBalance) return balance.most - use;
  const Amount idle = std::max<Amount>(balance.kept - use, 0);
  return std::min(balance.most - use, saturating_add(idle, available(balance.above, window)));
}

BalanceId AccountTree::short_of(BalanceId id, Amount amount, Window window) const {
  for (; id != kNoBalance; id = above(id)) {
    const Amount use = used(id, window);
    if (amount > most(id) - use) return id;
    amount -= std::max<Amount>(kept(id) - use, 0);
  }
  return kNoBalance;
}

Time AccountTree::earliest(BalanceId id, Amount amount, Time from, Time duration) const {
  if (amount > potential(id)) return kHorizon;
  while (from < kHorizon) {
    const BalanceId lacking = short_of(id, amount, Window::from(from, duration));
    if (lacking == kNoBalance) return from;
    if (!is_timed_) break;
    // At best, those below it have all that they keep to spare.
    Amount least = amount;
    for (BalanceId below = id; below != lacking; below = above(below)) least -= kept(below);
    const Time bound = balances_[lacking].use.first_within(
        most(lacking) - std::max<Amount>(least, 0), from, duration);
    from = bound > from ? bound : next_change(id, from);
  }
  return kHorizon;
}

Time AccountTree::next_change(BalanceId id, Time t) const {
  Time next = kHorizon;
  for (; id != kNoBalance; id = above(id)) {
    const auto steps = balances_[id].use.from(t);
    const auto later = std::ranges::find_if(steps, [t](const auto& step) { return step.time > t; });
    if (later != steps.end()) next = std::min(next, later->time);
  }
  return next;
}

}  // namespace rq
