#include "live/gang_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/pod_groups.hpp"

namespace rq::service {
namespace {

/// A gang as one of its pods finds it.
struct RollCall {
  /// The largest that a member gives, since a gang may have grown.
  std::int64_t size = 0;
  /// Those that need no place any more.
  std::int64_t settled = 0;
  std::vector<Pod*> held;
  std::vector<Pod*> waiting;
  const Pod* anchor = nullptr;
  std::vector<std::string_view> levels;

  RollCall(const Cluster& cluster, const Pod& asking) {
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
  std::vector<Pod*> party_of(Pod& asking) const {
    std::vector<Pod*> party = {&asking};
    party.insert(party.end(), held.begin(), held.end());
    for (Pod* const member : waiting) {
      if (settled + std::ssize(party) >= size) break;
      party.push_back(member);
    }
    return party;
  }
};

}  // namespace

bool GangPlan::fit_to(const NodeSet& offered) {
  const auto partner = std::ranges::find_if(seats, [&](const Seat& seat) {
    return seat.pod->shape == seats.front().pod->shape && offered.contains(seat.node);
  });
  if (partner == seats.end()) return false;
  std::swap(seats.front().node, partner->node);
  return true;
}

GangPlan plan_gang(Cluster& cluster, Pod& pod, const NodeSet* offered, Reason reason) {
  LiveMachine& machine = cluster.machine();
  RollCall gang(cluster, pod);
  GangPlan plan{.refusal = gang.shortfall(pod)};
  plan.fails_for_all = !plan.refusal.empty();
  if (plan.fails_for_all) return plan;
  if (!pod.gang.empty()) gang.ask_for(machine.recipe().catalog->gang_level);

  Engine& engine = machine.instance().engine();
  const Ledger::Transaction trial(engine.ledger());
  const std::vector<Pod*> members = gang.party_of(pod);
  Party party{{}, offered, gang.levels};
  if (gang.anchor != nullptr) party.anchor = machine.vertex_of(gang.anchor->node);
  for (const Pod* const member : members) {
    party.pods.push_back({member->name, member->shape.get()});
    if (member->job != 0) engine.ledger().release(member->job);
  }

  plan.has_searched = true;
  std::string cause;
  try {
    Seating seating(engine, party);
    for (const VertexId node : seating.find()) {
      plan.seats.push_back({members[plan.seats.size()], node});
    }
    if (!plan.seats.empty() || reason == Reason::kUnwanted) return plan;
    cause = offered != nullptr ? "there is room only on nodes that were not offered for this pod"
                               : seating.reason();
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
    plan.seats.push_back({member, cluster.machine().vertex_of(member->node)});
  };
  add(&pod);
  std::ranges::for_each(RollCall(cluster, pod).held, add);
  const auto has_gone = [](const GangPlan::Seat& seat) { return seat.node == kNoVertex; };
  if (std::ranges::any_of(plan.seats, has_gone)) plan.seats.clear();
  return plan;
}

}  // namespace rq::service
