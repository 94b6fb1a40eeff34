#include "live/gangs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/stopwatch.hpp"

namespace rq::service {
namespace {

bool is_unconfirmed(const Pod& pod) { return !pod.gang.empty() && !pod.is_watched(); }

bool evicted_unasked(const Pod* pod) {
  return (pod->was_nominated || pod->state == PodState::kNominated) && !pod->evicted_at;
}

/// All of a pod that bears on whether its gang can be placed.
auto placement_inputs_of(const Pod& pod) {
  return std::tuple(pod.gang, pod.gang_size, pod.state, pod.is_present, pod.is_watched(),
                    pod.shape);
}

}  // namespace

void Gangs::observe(PodReport report, Clock::time_point now) {
  Pod* const known = cluster_.find(report.uid);
  const Pod before = known != nullptr ? *known : Pod();
  const bool was_refused = report.condition.message.find(kRefusalMark) != std::string::npos;
  Pod& pod = cluster_.update(std::move(report), true);
  if (placement_inputs_of(pod) == placement_inputs_of(before)) return;

  if (before.is_planned() && pod.state == PodState::kBound) renew(pod.group(), now);
  // Only an earlier run of the service can have refused a pod that is new to this one.
  if (known == nullptr && was_refused) {
    pod.is_refused = true;
    refusals_.try_emplace(std::string(pod.group()));
  }
  pod.is_refused &= pod.is_unbound();
  note_change(pod.group());
  if (before.gang != pod.gang) note_change(before.gang);
  // The scheduler would leave it aside for minutes.
  if (pod.is_unbound() && asked_early_.contains(pod.gang) && is_all_seen(pod)) {
    asked_early_.erase(pod.gang);
    retry(pod);
  }
}

void Gangs::forget(Pod& pod) {
  const std::string group(pod.group());
  cluster_.remove(pod);
  note_change(group);
  abandon_unless_begun(group);
  if (cluster_.members_of(group).empty()) asked_early_.erase(group);
}

bool Gangs::is_all_seen(const Pod& member) const {
  const auto is_seen = [](const Pod* pod) { return pod->is_present && pod->is_watched(); };
  return std::ranges::count_if(cluster_.members_of(member.group()), is_seen) >= member.gang_size;
}

Pod& Gangs::pod_in_call(PodReport report, Clock::time_point now) {
  if (report.state >= PodState::kBound) throw Error("the pod is bound or has ended");
  cluster_.catch_up();
  if (Pod* const known = cluster_.find(report.uid)) return *known;
  // The watch may be behind the scheduler. It alone says who belongs to a gang, and will show the
  // pod soon, if it still exists.
  report.is_present = false;
  Pod& pod = cluster_.update(std::move(report), false);
  renew(pod.group(), now);
  return pod;
}

Verdict Gangs::filter(PodReport report, std::span<const std::string_view> offered,
                      Clock::time_point now) {
  const bool is_nominated = report.state == PodState::kNominated;
  Pod& pod = pod_in_call(std::move(report), now);
  // Remembered, since the error that stops further evictions also clears the nomination.
  pod.was_nominated |= is_nominated || pod.state == PodState::kNominated;
  Verdict verdict = steer(pod, offered, now);
  verdict.evicts_unasked =
      verdict.node.empty() ? std::ranges::any_of(cluster_.members_of(pod.group()), evicted_unasked)
                           : evicted_unasked(&pod);
  return verdict;
}

Verdict Gangs::steer(Pod& pod, std::span<const std::string_view> offered, Clock::time_point now) {
  const bool is_offered = std::ranges::find(offered, pod.node) != offered.end();
  if (!pod.is_unbound()) {
    if (is_offered) return {pod.node};
    return {.refusal = fmt::format("{}the pod is bound already", kRefusalMark)};
  }
  if (is_unconfirmed(pod)) {
    return refuse(pod, fmt::format("the watch has yet to show this pod of the gang {}", pod.gang),
                  false);
  }

  if (is_evicting(pod.group())) return refuse_until_evicted(pod);

  pod.is_refused = false;
  if (!pod.is_planned() || pod.job == 0 || !is_offered) {
    if (std::optional<Verdict> refusal = find_node(pod, offered, now)) return std::move(*refusal);
  }
  cluster_.move(pod, PodState::kSteered, pod.node);
  renew(pod.group(), now);
  return {pod.node};
}

std::vector<Candidate> Gangs::preempt(PodReport report, std::span<const Candidate> candidates,
                                      Clock::time_point now) {
  Pod& pod = pod_in_call(std::move(report), now);
  if (pod.is_unbound() && !pod.gang.empty() && !is_all_seen(pod)) asked_early_.insert(pod.gang);
  if (!pod.is_unbound() || is_unconfirmed(pod)) return {};
  // Where we know less than the scheduler, it chooses the victims.
  const std::vector<Pod*> members = cluster_.members_of(pod.group());
  const auto is_clear = [](const Pod* member) { return member->shape->doubt.empty(); };
  if (!pod.gang.empty() && cluster_.objects().budgets() != nullptr &&
      std::ranges::all_of(members, is_clear)) {
    return preempt_for_gang(pod, now);
  }
  if (awaits_victims(pod, now)) return {};
  // Each candidate takes a plan of the whole gang, while all other calls wait.
  constexpr double kMaxSeconds = 1;
  const Stopwatch stopwatch;
  std::vector<Candidate> useful;
  for (const Candidate& candidate : candidates) {
    if (fits_after_eviction(pod, candidate)) useful.push_back(candidate);
    if (stopwatch.seconds() > kMaxSeconds) break;
  }
  if (!useful.empty()) pod.evicted_at = now;
  return useful;
}

/// The scheduler evicts on one node for each call, so each pod clears the node that it will have.
std::vector<Candidate> Gangs::preempt_for_gang(Pod& pod, Clock::time_point now) {
  if (!is_evicting(pod.group())) {
    const std::optional<EvictionPlan> plan = plan_evictions(cluster_, pod);
    if (!plan || plan->victims.empty()) return {};
    // The others must come and ask too, and the scheduler may have put them aside for minutes.
    for (const auto& [member, node] : plan->gang.assignments) member->is_refused |= member != &pod;
    hold(plan->gang, now);
    evictions_.begin(*plan);
  }
  // The scheduler can miss the deletion of a victim, so we have the pod tried again ourselves.
  refuse_until_evicted(pod);
  Candidate own{pod.node};
  for (const Pod* const victim : evictions_.awaited_by(pod.group())) {
    if (victim->node == pod.node && !victim->facts().is_terminating) {
      own.victims.emplace(victim->uid);
    }
  }
  if (own.victims.empty()) return {};
  pod.evicted_at = now;
  return {own};
}

/// One eviction makes room for the whole gang, but victims take time to go, and to be seen gone.
bool Gangs::awaits_victims(const Pod& pod, Clock::time_point now) const {
  return std::ranges::any_of(cluster_.members_of(pod.group()), [&](const Pod* member) {
    if (member != &pod && member->state == PodState::kNominated) return true;
    return member->is_unbound() && member->evicted_at &&
           now < *member->evicted_at + booking_timeout_;
  });
}

bool Gangs::fits_after_eviction(Pod& pod, const Candidate& candidate) {
  const VertexId node = cluster_.machine().vertex_of(candidate.node);
  if (node == kNoVertex || candidate.victims.empty()) return false;
  Engine& engine = cluster_.site().live_engine();
  const Engine::Trial trial(engine);
  for (const std::string& uid : candidate.victims) {
    const Pod* const victim = cluster_.find(uid);
    if (victim == nullptr) continue;
    if (victim->group() == pod.group()) return false;
    if (victim->job != 0) engine.cancel(victim->job);
  }
  NodeSet freed;
  freed.insert(node);
  return !plan_among(pod, freed, Reason::kUnwanted).assignments.empty();
}

std::optional<Verdict> Gangs::find_node(Pod& pod, std::span<const std::string_view> offered,
                                        Clock::time_point now) {
  const auto last = refusals_.find(pod.group());
  if (!pod.is_planned() && last != refusals_.end() && last->second.holds_for_all &&
      last->second.room_version == cluster_.room_version()) {
    return refuse(pod, last->second.reason, true);
  }
  Site& site = cluster_.site();
  const double load = site.engine().load();
  const Stopwatch stopwatch;
  const GangPlan plan = plan_for(pod, offered);
  if (plan.assignments.empty()) {
    if (plan.has_searched) site.statistics().failed.add(stopwatch.seconds());
    if (pod.state == PodState::kSteered) cluster_.move(pod, PodState::kHeld, pod.node);
    abandon_unless_begun(pod.group());
    return refuse(pod, plan.refusal, plan.fails_for_all);
  }
  hold(plan, now);
  site.statistics().add_placed(stopwatch.seconds(), load);
  return std::nullopt;
}

GangPlan Gangs::plan_for(Pod& pod, std::span<const std::string_view> offered) {
  GangPlan plan = pod.is_planned() ? booked_plan(cluster_, pod) : GangPlan();
  if (plan.assignments.empty()) plan = plan_gang(cluster_, pod, nullptr, Reason::kWanted);
  if (plan.assignments.empty()) return plan;

  const Engine& engine = cluster_.site().engine();
  const std::string chosen = engine.graph().name(plan.assignments.front().node);
  if (std::ranges::find(offered, chosen) != offered.end()) return plan;
  NodeSet nodes;
  for (const std::string_view name : offered) {
    const VertexId node = cluster_.machine().vertex_of(name);
    if (node != kNoVertex) nodes.insert(node);
  }
  if (plan.fit_to(nodes)) return plan;
  return plan_among(pod, nodes, Reason::kWanted);
}

GangPlan Gangs::plan_among(Pod& pod, const NodeSet& nodes, Reason reason) {
  // The matcher keeps notes on each request, and few sets of nodes are offered twice.
  constexpr std::size_t kPlansToRemember = 64;
  if (++plans_among_offered_ % kPlansToRemember == 0) {
    cluster_.site().live_engine().forget_requests();
  }
  return plan_gang(cluster_, pod, &nodes, reason);
}

Verdict Gangs::refuse(Pod& pod, std::string reason, bool holds_for_all) {
  pod.is_refused = true;
  Verdict verdict{.refusal = std::string(kRefusalMark) + reason};
  refusals_[std::string(pod.group())] = {cluster_.room_version(), std::move(reason), holds_for_all};
  return verdict;
}

Verdict Gangs::refuse_until_evicted(Pod& pod) {
  return refuse(pod, fmt::format("the gang {} waits for pods of lower priority to go", pod.gang),
                false);
}

void Gangs::hold(const GangPlan& plan, Clock::time_point now) {
  for (const std::string& displaced : book_plan(cluster_, plan, PodState::kHeld)) {
    evictions_.end(displaced);
    abandon_unless_begun(displaced);
    note_change(displaced);
  }
  for (const GangPlan::Assignment& assignment : plan.assignments) {
    if (assignment.pod->is_refused) retry(*assignment.pod);
  }
  const std::string_view group = plan.assignments.front().pod->group();
  note_change(group);
  renew(group, now);
}

void Gangs::renew(std::string_view group, Clock::time_point now) {
  deadlines_[std::string(group)] = now + booking_timeout_;
}

void Gangs::abandon(std::string_view group) {
  evictions_.end(group);
  for (Pod* const pod : cluster_.members_of(group)) {
    if (pod->is_planned()) cluster_.move(*pod, PodState::kWaiting, "");
  }
}

void Gangs::abandon_unless_begun(std::string_view group) {
  if (cluster_.count(PodState::kHeld) == 0 || !deadlines_.contains(group)) return;
  if (std::ranges::none_of(cluster_.members_of(group), &Pod::has_begun)) abandon(group);
}

void Gangs::note_change(std::string_view group) {
  if (const auto refusal = refusals_.find(group); refusal != refusals_.end()) {
    refusal->second.room_version = 0;
  }
}

void Gangs::resume(Clock::time_point now) {
  cluster_.catch_up();
  // No pod could be bound while the API server was away.
  for (auto& [group, deadline] : deadlines_) deadline = now + booking_timeout_;
  std::set<std::string_view> groups;
  for (const auto& [uid, pod] : cluster_.pods()) {
    if (!pod.gang.empty() && pod.is_unbound()) groups.insert(pod.gang);
  }
  for (const std::string_view group : groups) {
    const std::vector<Pod*> members = cluster_.members_of(group);
    const auto waiting = std::ranges::find_if(
        members, [](const Pod* pod) { return pod->is_present && pod->state < PodState::kHeld; });
    if (waiting == members.end() || std::ranges::none_of(members, &Pod::is_running)) continue;
    const GangPlan plan = plan_gang(cluster_, **waiting, nullptr, Reason::kUnwanted);
    if (!plan.assignments.empty()) hold(plan, now);
  }
}

void Gangs::review(Clock::time_point now) {
  expire(now);
  if (refusals_.empty()) return;
  cluster_.catch_up();
  for (auto refusal = refusals_.begin(); refusal != refusals_.end();) {
    const bool stays = refusal->second.room_version == cluster_.room_version() ||
                       reconsider(refusal->first, refusal->second, now);
    refusal = stays ? std::next(refusal) : refusals_.erase(refusal);
  }
}

void Gangs::expire(Clock::time_point now) {
  std::erase_if(deadlines_, [&](const auto& deadline) {
    const bool is_over = deadline.second <= now;
    if (is_over) abandon(deadline.first);
    bool is_needed = false;
    for (Pod* const pod : cluster_.members_of(deadline.first)) {
      if (is_over && !pod->is_watched()) {
        cluster_.remove(*pod);
        note_change(deadline.first);
      } else {
        is_needed |= pod->is_planned() || !pod->is_watched();
      }
    }
    if (!is_needed) evictions_.end(deadline.first);
    return !is_needed;
  });
}

bool Gangs::reconsider(std::string_view group, Refusal& refusal, Clock::time_point now) {
  const std::vector<Pod*> members = cluster_.members_of(group);
  const auto refused = std::ranges::find_if(
      members, [](const Pod* pod) { return pod->is_refused && pod->is_watched(); });
  // The reason may be out of date from here on.
  refusal.holds_for_all = false;
  refusal.room_version = cluster_.room_version();
  if (refused == members.end()) return std::ranges::any_of(members, &Pod::is_refused);

  if (is_evicting(group)) return true;
  Pod& pod = **refused;
  if (!pod.is_planned()) {
    const GangPlan plan = plan_gang(cluster_, pod, nullptr, Reason::kUnwanted);
    if (plan.assignments.empty()) return true;
    // Which gang begins next is for the scheduler to say, but one that has begun comes first.
    if (std::ranges::any_of(members, &Pod::has_begun)) hold(plan, now);
  }
  // One pod is enough to have the gang planned. Should it not come, the next review sends another.
  if (pod.is_refused) retry(pod);
  refusal.room_version = 0;
  return true;
}

void Gangs::retry(Pod& pod) {
  pod.is_refused = false;
  retries_.emplace_back(pod.uid);
}

std::optional<Write> Gangs::next_write(Clock::time_point /*now*/) {
  while (!retries_.empty()) {
    Write write{Write::kRetry, std::move(retries_.front()), ""};
    retries_.pop_front();
    if (!is_wanted(write)) continue;
    write.name = cluster_.find(write.uid)->name;
    return write;
  }
  return std::nullopt;
}

bool Gangs::is_wanted(const Write& write) {
  const Pod* const pod = cluster_.find(write.uid);
  return pod != nullptr && pod->is_watched() && pod->state < PodState::kSteered;
}

std::map<std::string_view, std::string_view> Gangs::reasons() const {
  std::map<std::string_view, std::string_view> all;
  for (const auto& [group, refusal] : refusals_) all.emplace(group, refusal.reason);
  return all;
}

}  // namespace rq::service
