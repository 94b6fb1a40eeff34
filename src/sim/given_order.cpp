#include "sim/given_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/trace.hpp"

namespace rq {

double GivenOrder::rank(const QueuedJob& job) const {
  const std::size_t index = (*indexes_)[job.turn - 1];
  const double rank = ranks_->rank(*trace_, index, origin_ + std::max(reviewed_, job.submit));
  if (!std::isnan(rank)) return rank;
  throw Error(fmt::format("the order gave the job {} a rank that is not a number",
                          quote_briefly(trace_->name(index))));
}

Time GivenOrder::next_review() const {
  const Time period = ranks_->period;
  return period == 0 ? kHorizon : std::min((reviewed_ / period + 1) * period, kHorizon);
}

}  // namespace rq
