#include "sched/order/queue_orders.hpp"

#include <algorithm>

namespace rq {

QueueOrders::QueueOrders(const QueueOrders& original)
    : are_alike_(original.are_alike_), accounts_(original.accounts_), users_(original.users_) {
  orders_.reserve(original.orders_.size());
  for (const auto& order : original.orders_) orders_.push_back(order ? order->clone() : nullptr);
}

void QueueOrders::add_queues(const QueueConfig& config, bool anew) {
  if (anew) orders_.clear();
  for (const QueueSpec& queue : std::span(config.queues).subspan(orders_.size())) {
    orders_.push_back(make_queue_order(queue));
  }
  while (!orders_.empty() && !orders_.back()) orders_.pop_back();
  are_alike_ = std::ranges::all_of(config.queues, [&](const QueueSpec& queue) {
    return queue.order == config.queues[0].order && queue.half_life == config.queues[0].half_life;
  });
}

void QueueOrders::replace_all(const QueueOrder& order, std::size_t queues) {
  orders_.resize(queues);
  for (std::unique_ptr<QueueOrder>& one : orders_) one = order.clone();
  are_alike_ = true;
}

QueueOrders::History QueueOrders::history() const {
  History history;
  history.accounts.resize(accounts_.size());
  for (const auto& [name, number] : accounts_) history.accounts[number] = name;
  history.users.resize(users_.size());
  for (const auto& [user, number] : users_) history.users[number] = user;
  for (const std::unique_ptr<QueueOrder>& order : orders_) {
    history.usage.push_back(order && order->usage() != nullptr ? *order->usage() : Usage());
  }
  return history;
}

void QueueOrders::resume(const History& history) {
  for (const std::string& name : history.accounts) accounts_.emplace(name, accounts_.size());
  for (const auto& user : history.users) users_.emplace(user, users_.size());
  if (history.usage.size() != orders_.size()) throw Error("its usage is not that of its queues");
  for (std::size_t queue = 0; queue < orders_.size(); ++queue) {
    const Usage& usage = history.usage[queue];
    for (const Usage::User& user : usage.users) {
      if (user.account >= usage.places.size() || user.since < 0 || user.since >= kHorizon ||
          user.usage < 0 || user.cores < 0 || user.cores > kUnbounded / 2) {
        throw Error("a user's usage is out of range");
      }
    }
    if (orders_[queue] && orders_[queue]->usage() != nullptr) *orders_[queue]->usage() = usage;
  }
}

Owner QueueOrders::owner(std::string_view user, std::string_view account) {
  if (empty()) return {};
  const std::uint32_t index =
      accounts_.try_emplace(std::string(account), accounts_.size()).first->second;
  return {users_.try_emplace({index, std::string(user)}, users_.size()).first->second, index};
}

}  // namespace rq
