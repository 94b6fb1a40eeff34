// The scheduler's bindings, conditions and events, and what comes of them.
#include "live/pod_scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rq::service {
namespace {

/// Beyond this the oldest are dropped, as by any of Kubernetes' recorders.
constexpr std::size_t kMostEvents = 20'000;

/// By the reply to a read.
bool is_still_unbound(const std::string& uid, const ApiReply& reply) {
  if (!reply.is_ok()) return reply.status != kNotFound;
  try {
    const Document document = parse_answer({"a pod", reply.body});
    const kube::Field pod = kube::root_of(document);
    return read_uid(pod) == uid && pod["spec"]["nodeName"].text().empty();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

bool PodScheduler::is_being_bound(const Pod* pod) {
  if (pod == nullptr || pod->state != PodState::kSteered) return false;
  const Group* const group = find_group(pod->group());
  return group != nullptr && group->pending.contains(std::string(pod->uid));
}

std::optional<Write> PodScheduler::next_binding() {
  if (bindings_.empty()) return std::nullopt;
  const Pod* const pod = cluster_.find(bindings_.front());
  if (!is_being_bound(pod)) {
    bindings_.pop_front();
    return std::nullopt;
  }
  Group* const group = find_group(pod->group());
  // The API server binds a pod to any node, whether it fits or not.
  const std::uint64_t version = cluster_.intrusion_version();
  const auto has_lost_its_room = [&](const auto& each) {
    const Pod& member = *cluster_.find(each.first);
    return member.state == PodState::kSteered && !each.second.is_sent &&
           !still_fits(cluster_, member);
  };
  if (std::exchange(group->intrusion_version, version) != version &&
      std::ranges::any_of(group->pending, has_lost_its_room)) {
    recall(pod->group(), *group);
    return std::nullopt;
  }
  Write write{Write::kBind, std::move(bindings_.front()), pod->name, pod->node, {}, group->mark};
  bindings_.pop_front();
  group->pending.at(write.uid).is_sent = true;
  return write;
}

std::optional<Write> PodScheduler::next_note() {
  while (!conditions_.empty()) {
    const std::string uid = conditions_.extract(conditions_.begin()).value();
    const Pod* const pod = cluster_.find(uid);
    if (pod == nullptr || !pod->is_present || pod->state >= PodState::kSteered) continue;
    Group* const group = find_group(pod->group());
    if (group == nullptr || group->reason.empty()) continue;
    Pending& pending = group->pending.at(uid);
    const bool is_nominated = pod->state == PodState::kHeld && group->reason == kUnschedulable;
    const PodCondition wanted{std::string(group->reason), group->message,
                              is_nominated ? pod->node : ""};
    const PodCondition last = std::exchange(pending.shown, wanted);
    if (last == wanted) continue;
    return Write{Write::kRefuse,  uid,
                 pod->name,       wanted.nominated_node,
                 group->reason,   group->message,
                 pending.version, last.reason.empty()};
  }
  if (events_.empty()) return std::nullopt;
  Write event = std::move(events_.front());
  events_.pop_front();
  return event;
}

void PodScheduler::record(const Write& about, std::string_view reason, std::string text) {
  if (events_.size() == kMostEvents) events_.pop_front();
  events_.push_back({Write::kEvent, about.uid, about.name, "", reason, std::move(text)});
}

bool PodScheduler::is_wanted(const Write& write) {
  if (write.kind == Write::kCondemn || write.kind == Write::kDelete) {
    return evictions_.is_awaited(write.group, write.uid);
  }
  const Pod* const pod = cluster_.find(write.uid);
  if (write.kind == Write::kRead) return is_being_bound(pod);
  return write.kind == Write::kEvent || (pod != nullptr && pod->state < PodState::kSteered);
}

void PodScheduler::finish(const Write& write, const ApiReply& reply, Clock::time_point now) {
  if (write.kind == Write::kBind || write.kind == Write::kRead) {
    finish_binding(write, reply, now);
  } else if (write.kind == Write::kCondemn) {
    // The condition is a courtesy, which an admission rule may forbid.
    urgent_.emplace_back(write).kind = Write::kDelete;
  } else if (write.kind == Write::kDelete && reply.is_ok()) {
    record(write, "Preempted", write.text);
  } else if (write.kind == Write::kRefuse && reply.is_ok()) {
    record(write, "FailedScheduling", write.text);
  }
}

void PodScheduler::finish_binding(const Write& write, const ApiReply& reply,
                                  Clock::time_point now) {
  if (write.kind == Write::kBind && reply.is_ok()) {
    return record(write, "Scheduled",
                  fmt::format("Successfully assigned {} to {}", write.name, write.node));
  }
  Pod* const pod = cluster_.find(write.uid);
  if (!is_being_bound(pod)) return;
  if (write.kind == Write::kRead) {
    // Otherwise it keeps its room until the watch shows what has become of it.
    if (is_still_unbound(write.uid, reply)) fail_binding(*pod, write.text, now);
  } else if (reply.status == kTooManyRequests) {
    Group& group = *find_group(pod->group());
    group.pending.at(write.uid).is_sent = false;
    group.intrusion_version = 0;
    bindings_.push_front(write.uid);
  } else if (reply.is_transient() || reply.status == kConflict) {
    urgent_.push_back({Write::kRead, write.uid, write.name, "", {}, reply.cause()});
  } else {
    fail_binding(*pod, reply.cause(), now);
  }
}

void PodScheduler::fail_binding(Pod& pod, const std::string& cause, Clock::time_point now) {
  Group& group = *find_group(pod.group());
  group.pending.at(std::string(pod.uid)).is_sent = false;
  cluster_.move(pod, PodState::kHeld, pod.node);
  // Binding more of the gang would only leave more of it to take back.
  hold_back(group);
  // A gang that has begun keeps its room.
  if (std::ranges::none_of(cluster_.members_of(pod.group()), &Pod::has_begun)) {
    release(waiting_in(group));
  }
  if (std::exchange(group.was_binding_refused, true)) return;
  refuse(group, kSchedulerError, fmt::format("cannot bind {}: {}", pod.name, cause), now);
  group.not_after = group.not_before;
}

}  // namespace rq::service
