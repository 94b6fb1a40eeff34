#include "ledger/timetable.hpp"

#include <limits>

namespace rq {

void Timetable::add(JobId id, const Booking& booking) {
  ends_.emplace(booking.window.end, id);
  count(booking, 1);
}

void Timetable::remove(JobId id, const Booking& booking) {
  ends_.erase({booking.window.end, id});
  count(booking, -1);
}

std::optional<Time> Timetable::first_end_from(Time t) const {
  const auto found = ends_.lower_bound({t, std::numeric_limits<JobId>::min()});
  return found == ends_.end() ? std::nullopt : std::optional(found->first);
}

void Timetable::count(const Booking& booking, int sign) {
  for_each_amount(*tree_, booking.placement,
                  [&](BranchId, TypeId type, Amount units) { units_[type] += units; });
  for (TypeId type = 0; type < use_.size(); ++type) {
    use_[type].add(booking.window, sign * std::exchange(units_[type], 0));
  }
}

}  // namespace rq
