#include "sched/order/fair_share.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rq {

FairShare::FairShare(Time half_life)
    : mean_life_(static_cast<double>(half_life) / std::numbers::ln2) {}

double FairShare::rank(const QueuedJob& job) const {
  const auto [user, account] = job.owner;
  // A user's part is at most 1, so half of it never reaches the next account's place.
  return (account < places_.size() ? places_[account] : 0) +
         (user < users_.size() ? users_[user].part / 2 : 0);
}

double FairShare::usage_at(const User& user, Time now) const {
  const double lost = -std::expm1(static_cast<double>(user.since - now) / mean_life_);
  return user.usage * (1 - lost) + static_cast<double>(user.cores) * mean_life_ * lost;
}

void FairShare::count(const QueuedJob& job, int sign, Time now) {
  if (job.owner.user >= users_.size()) users_.resize(job.owner.user + 1);
  if (job.owner.account >= places_.size()) places_.resize(job.owner.account + 1);
  User& user = users_[job.owner.user];
  user.account = job.owner.account;
  user.usage = usage_at(user, now);
  user.since = now;
  user.cores += sign * job.need->cores;
  if (!is_stale_) next_review_ = (now / kPeriod + 1) * kPeriod;
  is_stale_ = true;
}

void FairShare::review(Time now) {
  std::vector<double> usages(places_.size());
  for (User& user : users_) {
    user.part = usage_at(user, now);
    usages[user.account] += user.part;
  }
  for (User& user : users_) {
    if (user.part > 0) user.part /= usages[user.account];
  }
  std::vector<double> sorted = usages;
  std::ranges::sort(sorted);
  for (std::size_t account = 0; account < usages.size(); ++account) {
    const auto below = std::ranges::lower_bound(sorted, usages[account]) - sorted.begin();
    places_[account] = usages[account] > 0 ? static_cast<double>(below + 1) : 0;
  }
  is_stale_ = std::ranges::any_of(users_, &User::cores);
  next_review_ = (now / kPeriod + 1) * kPeriod;
}

}  // namespace rq
