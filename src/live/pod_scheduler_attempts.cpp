// One try for one group: bind it, evict for it, take it back, or say why it waits.
#include "live/pod_scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/spelling.hpp"
#include "base/stopwatch.hpp"

namespace rq::service {
namespace {

/// A gang's pods arrive one by one, and each would change the condition of all the others.
constexpr std::chrono::seconds kTimeToAssemble(1);

bool depends_on_peers(const Pod* pod) {
  return !pod->facts().affinity.empty() || !pod->facts().spread.empty();
}

}  // namespace

void PodScheduler::attempt(const std::string& name, Group& group, Clock::time_point now) {
  group.not_after = Clock::time_point::max();
  const std::vector<Pod*> waiting = waiting_in(group);
  if (waiting.empty()) return;
  Pod& oldest = *waiting.front();
  group.needs_peers = std::ranges::any_of(waiting, depends_on_peers);

  const std::vector<Pod*> half = half_bound_with(oldest);
  if (half.empty()) group.half_bound_since.reset();
  const bool is_overdue =
      group.half_bound_since && now >= *group.half_bound_since + booking_timeout_;
  if (!half.empty() && !group.half_bound_since) group.half_bound_since = now;
  const std::size_t awaited = evictions_.awaited_by(name).size();
  const bool is_waiting = awaited > 0 && now < group.evicted_at + booking_timeout_;
  if (group.is_taken_back && is_waiting) return postpone(group, now);
  group.is_taken_back = false;

  const GangPlan found = plan(oldest);
  if (!found.assignments.empty() && !(is_overdue && group.was_binding_refused)) {
    evictions_.end(name);
    start(found, group);
    if (found.assignments.size() < waiting.size()) group.not_after = group.not_before = now;
    return;
  }
  // The room that it holds is still to come.
  if (is_waiting && found.has_searched && oldest.state == PodState::kHeld) {
    return postpone(group, now);
  }

  evictions_.end(name);
  release(waiting);
  if (is_overdue) {
    const std::string why =
        fmt::format("the gang {} was bound in part, and is taken back: {}", name,
                    found.refusal.empty() ? group.message : found.refusal);
    evictions_.await(name, half);
    evict(half, name, why);
    group.is_taken_back = true;
    group.evicted_at = now;
    return refuse(group, kUnschedulable, why, now);
  }
  if (found.is_in_doubt) return refuse(group, kSchedulerError, found.refusal, now);
  if (!found.has_searched && now < group.changed_at + kTimeToAssemble) {
    postpone(group, now);
    group.not_before = group.not_after = group.changed_at + kTimeToAssemble;
    return;
  }
  if (found.has_searched && preempt(oldest, group, now)) return;
  const bool lacks_budgets = found.has_searched && cluster_.objects().budgets() == nullptr &&
                             cluster_.has_pods_below(oldest.facts().priority);
  refuse(group, kUnschedulable,
         found.refusal +
             (lacks_budgets ? "; it evicts nothing while the disruption budgets are unknown" : ""),
         now);
}

GangPlan PodScheduler::plan(Pod& pod) {
  if (std::exchange(known_refusals_version_, cluster_.room_version()) != cluster_.room_version()) {
    known_refusals_.clear();
  }
  const bool is_common = pod.gang.empty() && pod.node.empty() && !depends_on_peers(&pod);
  const auto known = is_common ? known_refusals_.find({pod.shape, pod.tag}) : known_refusals_.end();
  if (known != known_refusals_.end()) return {.refusal = known->second, .has_searched = true};

  Site& site = cluster_.site();
  const double load = site.engine().load();
  const Stopwatch stopwatch;
  GangPlan found = plan_gang(cluster_, pod, nullptr, Reason::kWanted);
  if (!found.assignments.empty()) {
    site.statistics().add_placed(stopwatch.seconds(), load);
  } else if (found.has_searched && !found.is_in_doubt) {
    site.statistics().failed.add(stopwatch.seconds());
    if (is_common) known_refusals_[{pod.shape, pod.tag}] = found.refusal;
  }
  return found;
}

void PodScheduler::start(const GangPlan& plan, Group& group) {
  book(plan, PodState::kSteered);
  std::vector<const Pod*> pods;
  pods.reserve(plan.assignments.size());
  for (const GangPlan::Assignment& assignment : plan.assignments) pods.push_back(assignment.pod);
  std::ranges::sort(pods, &Pod::is_older_than);
  for (const Pod* const pod : pods) bindings_.emplace_back(pod->uid);
  group.mark = pods.size() > 1 ? pods.back()->seniority() : "";
  group.reason = {};
  group.was_binding_refused = false;
  group.intrusion_version = cluster_.intrusion_version();
}

void PodScheduler::book(const GangPlan& plan, PodState state) {
  for (const std::string& name : book_plan(cluster_, plan, state)) {
    if (Group* const displaced = find_group(name)) {
      release(waiting_in(*displaced));
      recall(name, *displaced);
    }
  }
}

void PodScheduler::release(std::span<Pod* const> pods) {
  for (Pod* const pod : pods) cluster_.move(*pod, PodState::kWaiting, "");
}

bool PodScheduler::preempt(Pod& pod, Group& group, Clock::time_point now) {
  const Clock::time_point began = Clock::now();
  const std::optional<EvictionPlan> found = plan_evictions(cluster_, pod);
  // A search of a large cluster that finds nothing must leave time for the other pods.
  group.not_before = now + 10 * (Clock::now() - began);
  if (!found) return false;
  book(found->gang, PodState::kHeld);
  evictions_.begin(*found);
  evict(found->victims, pod.group(),
        "preempted for " + (pod.gang.empty() ? pod.name : "the gang " + pod.gang));
  group.evicted_at = now;
  group.not_before = now;
  group.backoff.reset();
  const auto awaited = std::ssize(found->victims) + std::ssize(found->leaving);
  refuse(group, kUnschedulable,
         fmt::format("it waits for {} of lower priority to go", counted(awaited, "pod")), now);
  return true;
}

void PodScheduler::evict(std::span<Pod* const> pods, std::string_view name,
                         const std::string& why) {
  for (const Pod* const pod : pods) {
    urgent_.push_back({.kind = Write::kCondemn,
                       .uid = std::string(pod->uid),
                       .name = pod->name,
                       .reason = "PreemptionByScheduler",
                       .text = why,
                       .group = std::string(name)});
  }
}

std::vector<Pod*> PodScheduler::half_bound_with(const Pod& oldest) {
  std::vector<Pod*> half;
  if (oldest.gang.empty()) return half;
  const std::string seniority = oldest.seniority();
  std::int64_t missing = oldest.gang_size;
  for (Pod* const member : cluster_.members_of(oldest.gang)) {
    if (member->is_unbound() || !member->is_present) continue;
    --missing;
    if (member->state == PodState::kBound && member->shape->bound_with >= seniority) {
      half.push_back(member);
    }
  }
  return missing > 0 ? half : std::vector<Pod*>();
}

void PodScheduler::refuse(Group& group, std::string_view reason, std::string message,
                          Clock::time_point now) {
  group.reason = reason;
  group.message = std::move(message);
  for (const auto& [uid, pending] : group.pending) conditions_.insert(uid);
  postpone(group, now);
}

void PodScheduler::postpone(Group& group, Clock::time_point now) {
  group.room_version = cluster_.room_version();
  group.booking_version = cluster_.booking_version();
  group.not_before = std::max(group.not_before, now + group.backoff.next());
  group.not_after = now + booking_timeout_;
  if (group.half_bound_since && *group.half_bound_since + booking_timeout_ > now) {
    group.not_after = *group.half_bound_since + booking_timeout_;
  }
  group.not_before = std::min(group.not_before, group.not_after);
}

}  // namespace rq::service
