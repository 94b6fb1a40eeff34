#include "sched/quota/accounts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace rq {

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

std::string shortage_text(const Supply::Stock& stock, std::string_view type_name, Amount wanted,
                          std::string_view holder, Amount limit, Amount used) {
  const auto text = [&](Amount amount) { return stock.words.amount(amount, stock.unit); };
  return fmt::format(
      "it takes {} of {}, and {} {} {}", text(wanted), stock.words.resource(type_name), holder,
      used == 0 ? "may hold" : "has " + text(std::max<Amount>(limit - used, 0)) + " left of",
      text(limit));
}

Accounts::Accounts(const QueueConfig& config, const Supply& supply) {
  std::map<std::string_view, AccountId> cohorts = {{"", kNoAccount}};
  for (const QueueSpec& queue : config.queues) {
    const auto [cohort, is_new] = cohorts.try_emplace(queue.cohort);
    if (is_new) cohort->second = tree_.add_account(queue.cohort);
    const AccountId account = tree_.add_account(queue.name, cohort->second);
    limits_.emplace_back();
    for (const Quota& quota : queue.quotas) {
      try {
        if (const auto stock = supply.find_stock(quota.type)) {
          const Terms terms{in_unit_of(*stock, quota.amount, quota),
                            in_unit_of(*stock, quota.borrow, quota),
                            in_unit_of(*stock, quota.lend, quota)};
          limits_.back().push_back(
              {quota.type, *stock, tree_.set_terms(account, stock->type, terms)});
        } else if (!quota.is_optional) {
          throw Error("the machine has no resource of type " + quote_briefly(quota.type));
        }
      } catch (const Error& error) {
        throw Error(queue.source, quota.line, error.what());
      }
    }
  }
}

void Accounts::count(std::size_t queue, std::span<const Amount> units, Window window, int sign) {
  for (const Limit& limit : limits_[queue]) {
    tree_.charge(limit.balance, sign * limit.part_of(units), window);
  }
}

void Accounts::discount_in_queue(std::size_t queue, std::span<const Amount> units, Window window) {
  for (const Limit& limit : limits_[queue]) {
    tree_.charge_alone(limit.balance, -limit.part_of(units), window);
  }
}

bool Accounts::is_within_own(std::size_t queue, std::span<const Amount> more, Time t) const {
  return std::ranges::all_of(limits_[queue], [&](const Limit& limit) {
    const Amount idle = tree_.quota(limit.balance) - tree_.used(limit.balance, {t, t + 1});
    return limit.part_of(more) <= std::max<Amount>(idle, 0);
  });
}

bool Accounts::is_beyond_own(std::size_t queue, Time t) const {
  return std::ranges::any_of(limits_[queue], [&](const Limit& limit) {
    return is_exceeded(limit, {t, t + 1});
  });
}

bool Accounts::is_exceeded(const Limit& limit, Window window) const {
  return tree_.used(limit.balance, window) > tree_.quota(limit.balance);
}

bool Accounts::allows(std::size_t queue, std::span<const Amount> units, Window window,
                      Borrowing borrowing) const {
  return std::ranges::all_of(limits_[queue], [&](const Limit& limit) {
    const Amount wanted = limit.part_of(units);
    return wanted == 0 || wanted <= headroom(limit, window, borrowing);
  });
}

Amount Accounts::headroom(const Limit& limit, Window window, Borrowing borrowing) const {
  const Amount available = tree_.available(limit.balance, window);
  if (borrowing == Borrowing::kAllowed) return available;
  return std::min(available, tree_.quota(limit.balance) - tree_.used(limit.balance, window));
}

std::vector<Amount> Accounts::headroom(std::size_t queue, Window window,
                                       Borrowing borrowing) const {
  std::vector<Amount> room;
  for (const Limit& limit : limits_[queue]) {
    room.resize(std::max<std::size_t>(room.size(), limit.stock.type + 1), kUnbounded);
    room[limit.stock.type] = std::max<Amount>(headroom(limit, window, borrowing), 0);
  }
  return room;
}

Time Accounts::earliest(std::size_t queue, std::span<const Amount> units, Time from,
                        Time duration) const {
  for (Time tried = -1; tried != from && from < kHorizon;) {
    tried = from;
    for (const Limit& limit : limits_[queue]) {
      const Amount wanted = limit.part_of(units);
      if (wanted > 0) from = tree_.earliest(limit.balance, wanted, from, duration);
    }
  }
  return from;
}

bool Accounts::is_borrowing(std::size_t queue, std::span<const Amount> held, Window window,
                            std::size_t lender) const {
  const auto pool_of = [&](const Limit& limit) { return tree_.above(limit.balance); };
  return std::ranges::any_of(limits_[queue], [&](const Limit& limit) {
    return limit.part_of(held) > 0 && pool_of(limit) != kNoBalance &&
           std::ranges::count(limits_[lender], pool_of(limit), pool_of) > 0 &&
           is_exceeded(limit, window);
  });
}

std::string Accounts::objection(std::size_t queue, std::span<const Amount> units,
                                Window window) const {
  for (const Limit& limit : limits_[queue]) {
    const Amount wanted = limit.part_of(units);
    const BalanceId lacking =
        wanted == 0 ? kNoBalance : tree_.short_of(limit.balance, wanted, window);
    if (lacking == kNoBalance) continue;
    const std::string holder = fmt::format("{} '{}'", lacking == limit.balance ? "queue" : "cohort",
                                           tree_.name(tree_.account(lacking)));
    return "quota: " + shortage_text(limit.stock, limit.type_name, wanted, holder,
                                     tree_.most(lacking), tree_.used(lacking, window));
  }
  return "";
}

Statement Accounts::statement(Time now) const {
  std::map<ResourceId, QuotaLine> types;
  for (const std::vector<Limit>& of_queue : limits_) {
    for (const Limit& limit : of_queue) {
      types[limit.stock.type] = {"", std::string(limit.stock.words.resource(limit.type_name)),
                                 limit.stock.unit};
    }
  }
  Statement all = statement_of(tree_, {now, now + 1}, [&](ResourceId type) { return types[type]; });
  std::erase_if(all, [](const AccountStatement& account) { return account.lines.empty(); });
  return all;
}

}  // namespace rq
