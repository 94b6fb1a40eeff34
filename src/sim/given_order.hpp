// A queue order that the caller of a replay gives as a function.
#pragma once

#include <functional>
#include <vector>

#include "sched/order/order.hpp"

namespace rq {

struct Trace;

struct GivenRanks {
  /// Of the trace's job at that time on the trace's clock. Lower goes first. May be empty.
  std::function<double(const Trace& trace, std::size_t job, Time now)> rank = {};
  /// How often the waiting jobs are ranked anew; 0 for only as they join a queue.
  Time period = 0;
};

class GivenOrder final : public QueueOrder {
 public:
  /// `indexes` has the trace's index of each job that was submitted. `origin` is the trace's time
  /// when the scheduler's is 0. All must outlive this.
  GivenOrder(const GivenRanks& ranks, const Trace& trace, const std::vector<std::size_t>& indexes,
             Time origin)
      : ranks_(&ranks), trace_(&trace), indexes_(&indexes), origin_(origin) {}

  std::unique_ptr<QueueOrder> clone() const override { return std::make_unique<GivenOrder>(*this); }
  double rank(const QueuedJob& job) const override;
  Time next_review() const override;
  void review(Time now) override { reviewed_ = now; }

 private:
  const GivenRanks* ranks_;
  const Trace* trace_;
  const std::vector<std::size_t>* indexes_;
  Time origin_;
  Time reviewed_ = 0;
};

}  // namespace rq
