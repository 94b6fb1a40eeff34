// Which groups wait, and which is tried next.
#include "live/pod_scheduler.hpp"

#include <algorithm>
#include <utility>

namespace rq::service {
namespace {

/// All of a pod that calls for a new plan of its gang. Being bound as planned does not.
auto plan_inputs_of(const Pod& pod) {
  return std::tuple(pod.gang, pod.gang_size, pod.is_present, pod.tag,
                    pod.state == PodState::kSucceeded, pod.state >= PodState::kSteered);
}

}  // namespace

PodScheduler::Group* PodScheduler::find_group(std::string_view name) {
  const auto found = groups_.find(name);
  return found == groups_.end() ? nullptr : &found->second;
}

void PodScheduler::observe(PodReport report, Clock::time_point now) {
  Pod* const known = cluster_.find(report.uid);
  const bool is_unbound = report.state < PodState::kBound;
  const bool is_ours = is_unbound && report.scheduler == cluster_.machine().recipe().scheduler_name;
  // We must not bind another scheduler's pod, so that no gang can count on it.
  report.is_present &= is_ours || !is_unbound;
  Pending pending{std::move(report.version), std::move(report.condition)};
  const Pod before = known != nullptr ? *known : Pod();
  if (known != nullptr && (!is_ours || known->gang != report.gang)) {
    pending.is_sent = take_pending(*known).value_or(Pending()).is_sent;
  }

  const Pod& pod = cluster_.update(std::move(report), true);
  if (is_ours) {
    Group& group = groups_[std::string(pod.group())];
    Pending& own = group.pending[std::string(pod.uid)];
    pending.is_sent |= own.is_sent;
    own = std::move(pending);
    if (!group.reason.empty()) conditions_.emplace(pod.uid);
  }
  const bool has_new_needs = is_ours && pod.shape != before.shape;
  if (plan_inputs_of(pod) == plan_inputs_of(before) && !has_new_needs) return;
  note_change(pod.group(), now);
  if (before.gang != pod.gang) note_change(before.gang, now);
}

void PodScheduler::forget(Pod& pod) {
  const std::string name(pod.group());
  take_pending(pod);
  cluster_.remove(pod);
  if (Group* const group = find_group(name)) recall(name, *group);
}

std::optional<PodScheduler::Pending> PodScheduler::take_pending(const Pod& pod) {
  const auto group = groups_.find(pod.group());
  if (group == groups_.end()) return std::nullopt;
  const auto taken = group->second.pending.extract(std::string(pod.uid));
  if (group->second.pending.empty()) {
    evictions_.end(group->first);
    groups_.erase(group);
  }
  return taken ? std::optional(std::move(taken.mapped())) : std::nullopt;
}

void PodScheduler::note_change(std::string_view name, Clock::time_point now) {
  Group* const group = find_group(name);
  if (group == nullptr) return;
  group->changed_at = now;
  group->backoff.reset();
  recall(name, *group);
}

void PodScheduler::hold_back(const Group& group) {
  // The bindings that are yet to go out are those of one or two groups, and mostly of none.
  std::erase_if(bindings_, [&](const std::string& uid) {
    if (!group.pending.contains(uid)) return false;
    Pod& pod = *cluster_.find(uid);
    cluster_.move(pod, PodState::kHeld, pod.node);
    return true;
  });
}

void PodScheduler::recall(std::string_view name, Group& group) {
  hold_back(group);
  if (!std::exchange(group.is_queued, true)) newcomers_.emplace_back(name);
}

void PodScheduler::resume(Clock::time_point /*now*/) {
  for (auto& [name, group] : groups_) {
    // No pod could be bound while the API server was away.
    group.half_bound_since.reset();
    recall(name, group);
  }
}

void PodScheduler::review(Clock::time_point now) {
  if (groups_.empty()) return;
  cluster_.catch_up();
  for (auto& [name, group] : groups_) {
    if (group.is_queued || group.not_after == Clock::time_point::max()) continue;
    const bool has_hope =
        group.room_version != cluster_.room_version() ||
        (group.needs_peers && group.booking_version != cluster_.booking_version());
    if (now >= (has_hope ? group.not_before : group.not_after)) recall(name, group);
  }
}

std::vector<Pod*> PodScheduler::waiting_in(const Group& group) {
  std::vector<Pod*> pods;
  for (const auto& [uid, pending] : group.pending) {
    Pod* const pod = cluster_.find(uid);
    if (pod->is_present && pod->state < PodState::kSteered) pods.push_back(pod);
  }
  std::ranges::sort(pods, &Pod::is_older_than);
  return pods;
}

void PodScheduler::rank_newcomers() {
  for (std::string& name : std::exchange(newcomers_, {})) {
    Group* const group = find_group(name);
    if (group == nullptr) continue;
    const std::vector<Pod*> waiting = waiting_in(*group);
    group->is_queued = !waiting.empty();
    if (waiting.empty()) {
      group->not_after = Clock::time_point::max();
      continue;
    }
    const Pod& oldest = *waiting.front();
    queue_.emplace(half_bound_with(oldest).empty(), -lowest_priority_of(waiting),
                   oldest.seniority(), std::move(name));
  }
}

bool PodScheduler::has_work() const {
  return !urgent_.empty() || !bindings_.empty() || !conditions_.empty() || !events_.empty() ||
         (!is_winding_down_ && (!newcomers_.empty() || !queue_.empty()));
}

std::optional<Write> PodScheduler::next_write(Clock::time_point now) {
  // Bindings go first, but a backlog must not keep the other pods from hearing why they wait.
  constexpr std::uint64_t kTurnsForANote = 16;
  if (!urgent_.empty()) {
    Write write = std::move(urgent_.front());
    urgent_.pop_front();
    return is_wanted(write) ? std::optional(std::move(write)) : std::nullopt;
  }
  if (++turn_ % kTurnsForANote == 0) {
    if (std::optional<Write> note = next_note()) return note;
  }
  // Nothing is planned ahead, so that each plan is made on the latest news.
  if (bindings_.empty() && !is_winding_down_) {
    rank_newcomers();
    if (!queue_.empty()) {
      const std::string name = std::get<3>(queue_.extract(queue_.begin()).value());
      Group* const group = find_group(name);
      if (group != nullptr && std::exchange(group->is_queued, false)) attempt(name, *group, now);
      return next_binding();
    }
  }
  return bindings_.empty() ? next_note() : next_binding();
}

std::map<std::string_view, std::string_view> PodScheduler::reasons() const {
  std::map<std::string_view, std::string_view> all;
  for (const auto& [name, group] : groups_) {
    if (!group.reason.empty()) all.emplace(name, group.message);
  }
  return all;
}

}  // namespace rq::service
