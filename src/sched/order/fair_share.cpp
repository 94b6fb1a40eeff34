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
  return (account < usage_.places.size() ? usage_.places[account] : 0) +
         (user < usage_.users.size() ? usage_.users[user].part / 2 : 0);
}

double FairShare::usage_at(const User& user, Time now) const {
  const double lost = -std::expm1(static_cast<double>(user.since - now) / mean_life_);
  return user.usage * (1 - lost) + static_cast<double>(user.cores) * mean_life_ * lost;
}

void FairShare::count(const QueuedJob& job, int sign, Time now) {
  if (job.owner.user >= usage_.users.size()) usage_.users.resize(job.owner.user + 1);
  if (job.owner.account >= usage_.places.size()) usage_.places.resize(job.owner.account + 1);
  User& user = usage_.users[job.owner.user];
  user.account = job.owner.account;
  user.usage = usage_at(user, now);
  user.since = now;
  user.cores += sign * job.need->cores;
  if (!usage_.is_stale) usage_.next_review = (now / kPeriod + 1) * kPeriod;
  usage_.is_stale = true;
}

void FairShare::review(Time now) {
  std::vector<double> usages(usage_.places.size());
  for (User& user : usage_.users) {
    user.part = usage_at(user, now);
    usages[user.account] += user.part;
  }
  for (User& user : usage_.users) {
    if (user.part > 0) user.part /= usages[user.account];
  }
  std::vector<double> sorted = usages;
  std::ranges::sort(sorted);
  for (std::size_t account = 0; account < usages.size(); ++account) {
    const auto below = std::ranges::lower_bound(sorted, usages[account]) - sorted.begin();
    usage_.places[account] = usages[account] > 0 ? static_cast<double>(below + 1) : 0;
  }
  usage_.is_stale = std::ranges::any_of(usage_.users, &User::cores);
  usage_.next_review = (now / kPeriod + 1) * kPeriod;
}

}  // namespace rq
