// Fair share on two levels, with equal shares: the account that has used least goes first, and
// within it the user who has. Usage is core-seconds, and decays with a half-life.
#pragma once

#include <vector>

#include "sched/order/order.hpp"

namespace rq {

class FairShare final : public QueueOrder {
 public:
  /// Seconds between reviews.
  static constexpr Time kPeriod = 300;

  explicit FairShare(Time half_life);

  std::unique_ptr<QueueOrder> clone() const override { return std::make_unique<FairShare>(*this); }
  double rank(const QueuedJob& job) const override;
  void count(const QueuedJob& job, int sign, Time now) override;
  Time next_review() const override { return is_stale_ ? next_review_ : kHorizon; }
  void review(Time now) override;

 private:
  struct User {
    std::uint32_t account = 0;
    /// That its running jobs hold.
    Amount cores = 0;
    /// Its usage at `since`.
    double usage = 0;
    Time since = 0;
    /// Its part of its account's usage at the last review.
    double part = 0;
  };

  double usage_at(const User& user, Time now) const;

  /// The half-life over ln 2.
  double mean_life_;
  std::vector<User> users_;
  /// By account, at the last review: 0 without usage, and otherwise its place from 1.
  std::vector<double> places_;
  Time next_review_ = kPeriod;
  /// A job has run since the last review. Decay alone changes no order.
  bool is_stale_ = false;
};

}  // namespace rq
