#include "sched/calendar.hpp"

namespace rq {
namespace {

constexpr std::uint64_t kEffortOfFit = 64;
constexpr std::uint64_t kEffortOfEarliest = 1024;

}  // namespace

bool Calendar::admits(std::size_t queue, const Need& need, Window window, Borrowing borrowing) {
  return !quotas_.limits(queue) ||
         quotas_.allows(queue, least_units(queue, need), window, borrowing);
}

const std::vector<Amount>& Calendar::least_units(std::size_t queue, const Need& need) {
  if (!quotas_.limits(queue) || (need.cheapest && !need.least_units.empty())) {
    return need.least_units;
  }
  // What is asked for but shared, and so not booked, counts against no quota.
  const std::vector<Amount>& most = cheapest(queue, need).units;
  need.least_units.assign(most.size(), 0);
  for (const auto& [type, units] : need.least) {
    if (type < most.size()) need.least_units[type] = std::min(units, most[type]);
  }
  return need.least_units;
}

const Allotment& Calendar::cheapest(std::size_t queue, const Need& need) {
  if (need.cheapest) return *need.cheapest;
  need.least_units.clear();
  const std::vector<Amount> limits = quotas_.headroom(queue, kAfterAllJobs, Borrowing::kAllowed);
  const auto is_allowed = [&](const Allotment& allotment) {
    return quotas_.allows(queue, allotment.units, kAfterAllJobs, Borrowing::kAllowed);
  };
  need.cheapest = allotment_of(
      queue, need, supply_->fit_cheaply(need, std::nullopt, limits).value_or(Booking()));
  if (is_allowed(*need.cheapest)) return *need.cheapest;
  // With several limits the search can miss what the match policy hits upon.
  if (std::optional<Booking> chosen = supply_->fit(need, kAfterAllJobs)) {
    Allotment allotment = allotment_of(queue, need, std::move(*chosen));
    if (is_allowed(allotment)) need.cheapest = std::move(allotment);
  }
  return *need.cheapest;
}

std::optional<Allotment> Calendar::fit_cheaply(std::size_t queue, const Need& need, Window window,
                                               Borrowing borrowing) {
  const Allotment& least = cheapest(queue, need);
  if (!quotas_.allows(queue, least.units, window, borrowing)) return std::nullopt;
  effort_ += kEffortOfEarliest;
  if (auto booking =
          supply_->fit_cheaply(need, window, quotas_.headroom(queue, window, borrowing))) {
    Allotment allotment = allotment_of(queue, need, std::move(*booking));
    if (quotas_.allows(queue, allotment.units, window, borrowing)) return allotment;
  }
  // So a job that its queue accepted starts, at the latest, when the machine is idle.
  Allotment known{{window, least.booking.placement}, least.units};
  return supply_->is_free(need, known.booking) ? std::optional(std::move(known)) : std::nullopt;
}

std::optional<Allotment> Calendar::fit(std::size_t queue, const Need& need, Window window,
                                       Borrowing borrowing) {
  effort_ += kEffortOfFit;
  if (!admits(queue, need, window, borrowing)) return std::nullopt;
  std::optional<Booking> booking = supply_->fit(need, window);
  if (!booking) return std::nullopt;
  Allotment allotment = allotment_of(queue, need, std::move(*booking));
  if (quotas_.allows(queue, allotment.units, window, borrowing)) return allotment;
  return fit_cheaply(queue, need, window, borrowing);
}

std::optional<Allotment> Calendar::earliest(const QueuedJob& job, Window starts) {
  // What a job counts against a quota is known only once it is placed: pools and exclusive nodes
  // are taken whole. So the supply and the quotas take turns to name a time until they agree.
  for (Time from = starts.start; from < starts.end;) {
    effort_ += kEffortOfEarliest;
    const Window wanted = job.window_from(from, job.estimate);
    if (wanted.end <= from) break;
    std::optional<Booking> booking =
        supply_->earliest(*job.need, {from, starts.end}, wanted.end - from);
    if (!booking) break;
    const Window window = booking->window = job.window_from(booking->window.start, job.estimate);
    if (window.end <= window.start) break;
    Allotment allotment = allotment_of(job.queue, *job.need, std::move(*booking));
    const auto allowed_from = [&](const Allotment& one) {
      return quotas_.earliest(job.queue, one.units, window.start, window.end - window.start);
    };
    from = allowed_from(allotment);
    if (from == window.start) return allotment;
    if (auto cheaper = fit_cheaply(job.queue, *job.need, window, Borrowing::kAllowed)) {
      return cheaper;
    }
    from = std::min(from, std::max(allowed_from(cheapest(job.queue, *job.need)),
                                   supply_->next_end_after(window.start)));
  }
  return std::nullopt;
}

std::optional<Allotment> Calendar::release_for_earlier(const QueuedJob& job, Time now) {
  std::optional<Allotment> earlier;
  if (!supply_->may_start_earlier(job, now)) return earlier;
  quotas_.count(job.queue, job.units, job.window, -1);
  const auto finds_one = [&] {
    return (earlier = earliest(job, {now, job.window.start})).has_value();
  };
  if (!supply_->release_if(job, finds_one)) quotas_.count(job.queue, job.units, job.window, 1);
  return earlier;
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
  const Accounts::Trial undone(quotas_);
  supply_->on_trial(trial);
}

std::string Calendar::quota_objection(std::size_t queue, const Need& need, Window window) {
  if (!quotas_.limits(queue)) return "";
  std::string objection = quotas_.objection(queue, cheapest(queue, need).units, window);
  if (window == kAfterAllJobs) return objection;
  if (fit(queue, need, window)) return "";
  const std::optional<Booking> booking =
      objection.empty() ? supply_->fit(need, window) : std::nullopt;
  return booking ? quotas_.objection(queue, supply_->units_of(need, *booking), window) : objection;
}

Allotment Calendar::allotment_of(std::size_t queue, const Need& need, Booking booking) const {
  std::vector<Amount> units;
  if (quotas_.limits(queue)) units = supply_->units_of(need, booking);
  return {std::move(booking), std::move(units)};
}

}  // namespace rq
