// The gangs that wait for other pods to go.
#pragma once

#include "live/eviction_plan.hpp"

namespace rq::service {

class Evictions {
 public:
  explicit Evictions(Cluster& cluster) : cluster_(cluster) {}

  /// Notes whom the plan's gang waits for, and counts them against their budgets.
  void begin(const EvictionPlan& plan);
  void await(std::string_view group, std::span<Pod* const> pods);
  void end(std::string_view group) { awaited_.erase(std::string(group)); }

  /// Those that are still there.
  std::vector<Pod*> awaited_by(std::string_view group) const;
  bool is_awaited(std::string_view group, const std::string& uid) const;

 private:
  Cluster& cluster_;
  /// UIDs, by Pod::group.
  std::map<std::string, std::set<std::string>, std::less<>> awaited_;
};

}  // namespace rq::service
