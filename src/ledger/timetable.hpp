// The whole machine over time: when jobs end, and how many units of each type are in use.
#pragma once

#include <limits>
#include <optional>
#include <set>
#include <unordered_map>

#include "ledger/placement.hpp"
#include "ledger/steps.hpp"

namespace rq {

using JobId = std::int64_t;

struct Booking {
  Window window;
  Placement placement;

  bool operator==(const Booking&) const = default;
};

class Timetable {
 public:
  Timetable(const Tree& tree, const std::unordered_map<JobId, Booking>& bookings)
      : tree_(&tree), use_(tree.graph().type_count()), units_(use_.size()) {
    std::vector<std::pair<Time, JobId>> ends;
    Window window{};
    for (const auto& [id, booking] : bookings) {
      ends.emplace_back(booking.window.end, id);
      // A cluster's pods mostly share one window.
      if (booking.window != window) enter(std::exchange(window, booking.window), 1);
      sum_up(booking.placement);
    }
    enter(window, 1);
    std::sort(ends.begin(), ends.end());
    ends_.insert(ends.begin(), ends.end());
  }

  void add(JobId id, const Booking& booking) {
    ends_.emplace(booking.window.end, id);
    sum_up(booking.placement);
    enter(booking.window, 1);
  }
  void remove(JobId id, const Booking& booking) {
    ends_.erase({booking.window.end, id});
    sum_up(booking.placement);
    enter(booking.window, -1);
  }

  const Profile& use(TypeId type) const { return use_[type]; }
  /// By rising time.
  const std::set<std::pair<Time, JobId>>& ends() const { return ends_; }
  std::optional<Time> first_end_from(Time t) const {
    const auto found = ends_.lower_bound({t, std::numeric_limits<JobId>::min()});
    return found == ends_.end() ? std::nullopt : std::optional(found->first);
  }

 private:
  void sum_up(const Placement& placement) {
    for_each_amount(*tree_, placement,
                    [&](BranchId, TypeId type, Amount units) { units_[type] += units; });
  }
  /// Adds or takes away what has been summed up since the last call.
  void enter(Window window, int sign) {
    for (TypeId type = 0; type < use_.size(); ++type) {
      use_[type].add(window, sign * std::exchange(units_[type], 0));
    }
  }

  const Tree* tree_;
  std::set<std::pair<Time, JobId>> ends_;
  std::vector<Profile> use_;
  std::vector<Amount> units_;
};

}  // namespace rq
