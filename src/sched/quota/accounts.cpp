#include "sched/quota/accounts.hpp"

#include <fmt/core.h>

namespace rq {
namespace {

/// Rounds down, so that the quota as it was written is never exceeded.
Amount in_unit_of(const Supply::Stock& stock, Amount amount, const Quota& quota) {
  if (quota.unit.empty() || amount == kUnbounded) return amount;
  const std::optional<Amount> converted = convert_units(amount, quota.unit, stock.unit);
  if (!converted) {
    throw Error(fmt::format("the unit {} does not convert to that of the machine's {}, {}",
                            quote_briefly(quota.unit), quota.type,
                            stock.unit.empty() ? "which has none" : stock.unit));
  }
  return *converted - (convert_units(*converted, stock.unit, quota.unit) > amount ? 1 : 0);
}

}  // namespace

Accounts::Accounts(const QueueConfig& config, const Supply& supply) {
  Cohorts cohorts;
  for (const QueueSpec& queue : config.queues) {
    accounts_.emplace_back();
    for (const Quota& quota : queue.quotas) {
      try {
        if (const auto stock = supply.find_stock(quota.type)) {
          open_account(queue, quota, *stock, cohorts);
        } else if (!quota.is_optional) {
          throw Error("the machine has no resource of type " + quote_briefly(quota.type));
        }
      } catch (const Error& error) {
        throw Error(queue.source, quota.line, error.what());
      }
    }
  }
}

void Accounts::open_account(const QueueSpec& queue, const Quota& quota, const Supply::Stock& stock,
                            Cohorts& cohorts) {
  const Amount own = in_unit_of(stock, quota.amount, quota);
  const Amount most = saturating_add(own, in_unit_of(stock, quota.borrow, quota));
  const Amount kept = own - std::min(own, in_unit_of(stock, quota.lend, quota));
  std::size_t cohort = shared_.size();
  if (!queue.cohort.empty()) {
    cohort = cohorts.try_emplace({queue.cohort, stock.type}, cohort).first->second;
  }
  if (cohort == shared_.size()) shared_.emplace_back();
  std::vector<Account>& accounts = accounts_.back();
  shared_[cohort].total = saturating_add(shared_[cohort].total, own);
  if (kept > 0) shared_[cohort].keepers.emplace_back(accounts_.size() - 1, accounts.size());
  accounts.push_back({&queue, quota.type, stock, own, most, cohort, kept});
}

Amount Accounts::open_to(const Account& account, Window window) const {
  Amount open = shared_[account.cohort].total;
  for (const auto& [queue, index] : shared_[account.cohort].keepers) {
    const Account& other = accounts_[queue][index];
    if (&other == &account) continue;
    open -= std::clamp<Amount>(other.kept - other.use.peak(window), 0, open);
  }
  return open;
}

void Accounts::add(Account& account, Window window, Amount units) {
  account.use.add(window, units);
  shared_[account.cohort].use.add(window, units);
}

void Accounts::count(std::size_t queue, std::span<const Amount> units, Window window, int sign) {
  for (Account& account : accounts_[queue]) {
    add(account, window, sign * account.part_of(units));
    if (open_trials_ > 0) undo_.push_back({&account, window, sign * account.part_of(units)});
  }
}

Accounts::Trial::~Trial() {
  for (std::vector<Undo>& undo = accounts_.undo_; undo.size() > size_; undo.pop_back()) {
    accounts_.add(*undo.back().account, undo.back().window, -undo.back().units);
  }
  --accounts_.open_trials_;
}

bool Accounts::is_within_own(std::size_t queue, std::span<const Amount> more, Time t) const {
  return std::ranges::all_of(accounts_[queue], [&](const Account& account) {
    return account.part_of(more) <= std::max<Amount>(account.own - account.use.peak({t, t + 1}), 0);
  });
}

bool Accounts::allows(std::size_t queue, std::span<const Amount> units, Window window,
                      Borrowing borrowing) const {
  return std::ranges::all_of(accounts_[queue], [&](const Account& account) {
    const Amount wanted = account.part_of(units);
    return wanted == 0 || wanted <= headroom(account, window, borrowing);
  });
}

Amount Accounts::headroom(const Account& account, Window window, Borrowing borrowing) const {
  const Amount limit = borrowing == Borrowing::kAllowed ? account.most : account.own;
  return std::min(limit - account.use.peak(window),
                  open_to(account, window) - shared_[account.cohort].use.peak(window));
}

std::vector<Amount> Accounts::headroom(std::size_t queue, Window window,
                                       Borrowing borrowing) const {
  std::vector<Amount> room;
  for (const Account& account : accounts_[queue]) {
    room.resize(std::max<std::size_t>(room.size(), account.stock.type + 1), kUnbounded);
    room[account.stock.type] = std::max<Amount>(headroom(account, window, borrowing), 0);
  }
  return room;
}

Time Accounts::earliest(std::size_t queue, std::span<const Amount> units, Time from,
                        Time duration) const {
  for (Time tried = -1; tried != from && from < kHorizon;) {
    tried = from;
    for (const Account& account : accounts_[queue]) {
      const Amount wanted = account.part_of(units);
      const Shared& shared = shared_[account.cohort];
      if (wanted == 0) continue;
      const Amount open = open_to(account, Window::from(from, duration));
      if (wanted > std::min(account.most, open)) return kHorizon;
      from = account.use.first_within(account.most - wanted, from, duration);
      from = shared.use.first_within(open - wanted, from, duration);
    }
  }
  return from;
}

bool Accounts::is_borrowing(std::size_t queue, std::span<const Amount> held, Window window,
                            std::size_t lender) const {
  return std::ranges::any_of(accounts_[queue], [&](const Account& account) {
    return account.part_of(held) > 0 &&
           std::ranges::count(accounts_[lender], account.cohort, &Account::cohort) > 0 &&
           account.use.peak(window) > account.own;
  });
}

std::string Accounts::Account::shortage(Amount wanted, std::string_view holder, Amount limit,
                                        Amount used) const {
  const auto text = [&](Amount amount) { return stock.words.amount(amount, stock.unit); };
  return fmt::format(
      "quota: it takes {} of {}, and {} {} {}", text(wanted), stock.words.resource(type_name),
      holder,
      used == 0 ? "may hold" : "has " + text(std::max<Amount>(limit - used, 0)) + " left of",
      text(limit));
}

std::string Accounts::objection(std::size_t queue, std::span<const Amount> units,
                                Window window) const {
  for (const Account& account : accounts_[queue]) {
    const Amount wanted = account.part_of(units);
    if (wanted == 0) continue;
    if (const Amount used = account.use.peak(window); used > account.most - wanted) {
      return account.shortage(wanted, "queue '" + account.queue->name + "'", account.most, used);
    }
    const Shared& shared = shared_[account.cohort];
    const Amount open = open_to(account, window);
    if (const Amount used = shared.use.peak(window); used > open - wanted) {
      return account.shortage(wanted, "cohort '" + account.queue->cohort + "'", open, used);
    }
  }
  return "";
}

}  // namespace rq
