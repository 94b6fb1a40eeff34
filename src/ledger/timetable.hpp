// The whole machine over time: when jobs end, and how many units of each type are in use.
#pragma once

#include <limits>
#include <optional>
#include <set>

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
  explicit Timetable(const Tree& tree)
      : tree_(&tree), use_(tree.graph().type_count()), units_(use_.size()) {}

  void add(JobId id, const Booking& booking) {
    ends_.emplace(booking.window.end, id);
    count(booking, 1);
  }
  void remove(JobId id, const Booking& booking) {
    ends_.erase({booking.window.end, id});
    count(booking, -1);
  }

  const Profile& use(TypeId type) const { return use_[type]; }
  /// By rising time.
  const std::set<std::pair<Time, JobId>>& ends() const { return ends_; }
  std::optional<Time> first_end_from(Time t) const {
    const auto found = ends_.lower_bound({t, std::numeric_limits<JobId>::min()});
    return found == ends_.end() ? std::nullopt : std::optional(found->first);
  }

 private:
  void count(const Booking& booking, int sign) {
    for_each_amount(*tree_, booking.placement,
                    [&](BranchId, TypeId type, Amount units) { units_[type] += units; });
    for (TypeId type = 0; type < use_.size(); ++type) {
      use_[type].add(booking.window, sign * std::exchange(units_[type], 0));
    }
  }

  const Tree* tree_;
  std::set<std::pair<Time, JobId>> ends_;
  std::vector<Profile> use_;
  std::vector<Amount> units_;
};

}  // namespace rq
