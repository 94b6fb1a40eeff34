#include "sched/calendar.hpp"

namespace rq {
namespace {

constexpr std::uint64_t kEffortOfFit = 64;
constexpr std::uint64_t kEffortOfEarliest = 1024;

}  // namespace

std::optional<Allotment> Calendar::fit(std::size_t queue, const Need& need, Window window,
                                       Borrowing borrowing) {
  effort_ += kEffortOfFit;
  std::optional<Booking> booking = supply_->fit(need, window);
  if (!booking) return std::nullopt;
  Allotment allotment = allotment_of(queue, need, std::move(*booking));
  if (!quotas_.allows(queue, allotment.units, window, borrowing)) return std::nullopt;
  return allotment;
}

std::optional<Allotment> Calendar::earliest(const QueuedJob& job, Time from) {
  // What a job counts against a quota is known only once it is placed: pools and exclusive nodes
  // are taken whole. So the supply and the quotas take turns to name a time until they agree.
  while (from < kHorizon) {
    effort_ += kEffortOfEarliest;
    const Window wanted = job.window_from(from, job.estimate);
    if (wanted.end <= from) break;
    std::optional<Booking> booking = supply_->earliest(*job.need, from, wanted.end - from);
    if (!booking) break;
    const Window window = booking->window = job.window_from(booking->window.start, job.estimate);
    if (window.end <= window.start) break;
    Allotment allotment = allotment_of(job.queue, *job.need, std::move(*booking));
    from = quotas_.earliest(job.queue, allotment.units, window.start, window.end - window.start);
    if (from == window.start) return allotment;
  }
  return std::nullopt;
}

void Calendar::hold(const QueuedJob& job, Allotment allotment) {
  quotas_.count(job.queue, allotment.units, allotment.booking.window, 1);
  supply_->hold(job, std::move(allotment.booking));
}

void Calendar::release(const QueuedJob& job) {
  quotas_.count(job.queue, job.units, job.window, -1);
  supply_->release(job);
}

Allotment Calendar::lift(const QueuedJob& job) {
  Allotment allotment{supply_->booking_of(job), job.units};
  release(job);
  return allotment;
}

void Calendar::on_trial(const std::function<void()>& trial) {
  Accounts before = quotas_;
  supply_->on_trial(trial);
  quotas_ = std::move(before);
}

std::string Calendar::quota_objection(std::size_t queue, const Need& need, Window window) {
  if (!quotas_.limits(queue)) return "";
  std::optional<Booking> booking = supply_->fit(need, window);
  if (!booking) booking = supply_->fit(need, kAfterAllJobs);
  if (booking) return quotas_.objection(queue, supply_->units_of(need, *booking), window);
  std::vector<Amount> units;
  for (const auto& [type, least] : need.least) {
    units.resize(std::max<std::size_t>(units.size(), type + 1));
    units[type] = least;
  }
  return quotas_.objection(queue, units, window);
}

Allotment Calendar::allotment_of(std::size_t queue, const Need& need, Booking booking) const {
  std::vector<Amount> units;
  if (quotas_.limits(queue)) units = supply_->units_of(need, booking);
  return {std::move(booking), std::move(units)};
}

}  // namespace rq
