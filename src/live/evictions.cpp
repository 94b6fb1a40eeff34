#include "live/evictions.hpp"

namespace rq::service {

void Evictions::begin(const EvictionPlan& plan) {
  const std::string_view group = plan.gang.assignments.front().pod->group();
  end(group);
  await(group, plan.victims);
  await(group, plan.leaving);
  for (const std::string& budget : plan.budgets) cluster_.objects().spend_budget(budget);
}

void Evictions::await(std::string_view group, std::span<Pod* const> pods) {
  for (const Pod* const pod : pods) awaited_[std::string(group)].emplace(pod->uid);
}

std::vector<Pod*> Evictions::awaited_by(std::string_view group) const {
  std::vector<Pod*> pods;
  const auto uids = awaited_.find(group);
  if (uids == awaited_.end()) return pods;
  for (const std::string& uid : uids->second) {
    Pod* const pod = cluster_.find(uid);
    if (pod != nullptr && !pod->node.empty()) pods.push_back(pod);
  }
  return pods;
}

bool Evictions::is_awaited(std::string_view group, const std::string& uid) const {
  const auto uids = awaited_.find(group);
  return uids != awaited_.end() && uids->second.contains(uid) && cluster_.find(uid) != nullptr;
}

}  // namespace rq::service
