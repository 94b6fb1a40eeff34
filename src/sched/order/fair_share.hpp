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
  Time next_review() const override { return usage_.is_stale ? usage_.next_review : kHorizon; }
  void review(Time now) override;
  Usage* usage() override { return &usage_; }

 private:
  using User = Usage::User;

  double usage_at(const User& user, Time now) const;

  /// The half-life over ln 2.
  double mean_life_;
  Usage usage_;
};

}  // namespace rq
