#include "live/gang_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/pod_groups.hpp"

namespace rq::service {
namespace {

/// A gang as one of its pods finds it.
struct Members {
  /// The largest that a member gives, since a gang may have grown.
  std::int64_t size = 0;
  /// Those that need no place any more.
  std::int64_t settled = 0;
  std::vector<Pod*> held;
  std::vector<Pod*> waiting;
  const Pod* anchor = nullptr;
  std::vector<std::string_view> levels;

  Members(const Cluster& cluster, const Pod& asking) {
    std::int64_t succeeded = 0;
    for (Pod* const member : cluster.members_of(asking.group())) {
      if (member != &asking && !member->is_present) continue;
      if (member->state == PodState::kSucceeded) {
        ++succeeded;
        continue;
      }
      size = std::max<std::int64_t>(size, member->gang_size);
      ask_for(member->shape->level);
      if (member == &asking) continue;
      if (member->state == PodState::kBound || member->state == PodState::kSteered) {
        ++settled;
        if (anchor == nullptr) anchor = member;
      } else {
        (member->state == PodState::kHeld ? held : waiting).push_back(member);
      }
    }
    // With none running, those that succeeded are left from an earlier gang of the name.
    if (settled > 0) settled += succeeded;
  }

  void ask_for(std::string_view level) {
    if (!level.empty() && std::ranges::find(levels, level) == levels.end()) levels.push_back(level);
  }

  /// "" if the gang is complete.
  std::string shortfall(const Pod& asking) const {
    if (asking.gang.empty()) return "";
    if (size == 0) {
      return fmt::format("the gang {} needs its size, a whole number above 0, in the annotation {}",
                         asking.gang, kube::kGangSizeAnnotation);
    }
    const std::int64_t seen = settled + std::ssize(held) + std::ssize(waiting) + 1;
    return seen >= size ? ""
                        : fmt::format("the gang {} has {} of its {} pods", asking.gang, seen, size);
  }

  /// Pods beyond the gang's size are left to ask for themselves.
  std::vector<Pod*> to_place_with(Pod& asking) const {
    std::vector<Pod*> together = {&asking};
    together.insert(together.end(), held.begin(), held.end());
    for (Pod* const member : waiting) {
      if (settled + std::ssize(together) >= size) break;
      together.push_back(member);
    }
    return together;
  }
};

}  // namespace

bool GangPlan::fit_to(const NodeSet& offered) {
  const auto partner = std::ranges::find_if(assignments, [&](const Assignment& assignment) {
    return assignment.pod->shape == assignments.front().pod->shape &&
           offered.contains(assignment.node);
  });
  if (partner == assignments.end()) return false;
  std::swap(assignments.front().node, partner->node);
  return true;
}

GangPlan plan_gang(Cluster& cluster, Pod& pod, const NodeSet* offered, Reason reason) {
  LiveMachine& machine = cluster.machine();
  Members gang(cluster, pod);
  GangPlan plan{.refusal = gang.shortfall(pod)};
  plan.fails_for_all = !plan.refusal.empty();
  if (plan.fails_for_all) return plan;
  if (!pod.gang.empty()) gang.ask_for(machine.recipe().catalog->gang_level);

  Engine& engine = machine.site().live_engine();
  const Engine::Trial trial(engine);
  const std::vector<Pod*> members = gang.to_place_with(pod);
  PodsToPlace together{{}, offered, gang.levels};
  if (gang.anchor != nullptr) together.anchor = machine.vertex_of(gang.anchor->node);
  for (const Pod* const member : members) {
    together.pods.push_back({member->name, member->shape.get()});
    if (member->job != 0) engine.cancel(member->job);
  }

  plan.has_searched = true;
  std::string cause;
  try {
    GangRequest request(engine, together);
    for (const VertexId node : request.find()) {
      plan.assignments.push_back({members[plan.assignments.size()], node});
    }
    if (!plan.assignments.empty() || reason == Reason::kUnwanted) return plan;
    cause = offered != nullptr ? "there is room only on nodes that were not offered for this pod"
                               : request.reason();
  } catch (const Error& error) {
    cause = error.what();
  }
  plan.fails_for_all =
      offered == nullptr && gang.held.empty() && members.size() > gang.waiting.size();
  plan.refusal = pod.gang.empty()
                     ? "the pod does not fit beside those that are booked: " + cause
                     : fmt::format("the gang {} does not fit as a whole: {}", pod.gang, cause);
  return plan;
}

GangPlan booked_plan(Cluster& cluster, Pod& pod) {
  GangPlan plan;
  const auto add = [&](Pod* member) {
    plan.assignments.push_back({member, cluster.machine().vertex_of(member->node)});
  };
  add(&pod);
  std::ranges::for_each(Members(cluster, pod).held, add);
  const auto has_gone = [](const GangPlan::Assignment& assignment) {
    return assignment.node == kNoVertex;
  };
  if (std::ranges::any_of(plan.assignments, has_gone)) plan.assignments.clear();
  return plan;
}

}  // namespace rq::service
