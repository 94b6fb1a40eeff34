#pragma once

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ledger/placement.hpp"
#include "ledger/steps.hpp"

namespace rq {

using JobId = std::int64_t;

struct Booking {
  Window window;
  Placement placement;

  bool operator==(const Booking&) const = default;
};

/// The whole machine over time: when jobs end, and how many units of each type are in use.
class Timetable {
 public:
  explicit Timetable(const Tree& tree)
      : tree_(&tree), use_(tree.graph().type_count()), units_(use_.size()) {}

  void add(JobId id, const Booking& booking);
  void remove(JobId id, const Booking& booking);

  const Profile& use(TypeId type) const { return use_[type]; }
  /// By rising time.
  const std::set<std::pair<Time, JobId>>& ends() const { return ends_; }
  std::optional<Time> first_end_from(Time t) const;

 private:
  void count(const Booking& booking, int sign);

  const Tree* tree_;
  std::set<std::pair<Time, JobId>> ends_;
  std::vector<Profile> use_;
  std::vector<Amount> units_;
};

}  // namespace rq
