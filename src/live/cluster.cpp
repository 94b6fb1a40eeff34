#include "live/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rq::service {

std::string Pod::seniority() const { return fmt::format("{:014}/{}", created, name); }

std::int64_t lowest_priority_of(std::span<Pod* const> pods) {
  return std::ranges::min(pods, {}, [](const Pod* pod) { return pod->facts().priority; })
      ->facts()
      .priority;
}

void Cluster::catch_up() {
  if (!machine_.is_stale()) return;
  Graph graph = machine_.make_graph();
  // A pod asks anew for what its node has now.
  for (auto& [uid, pod] : pods_) {
    if (pod.job != 0) machine_.site().live_engine().cancel(std::exchange(pod.job, 0));
  }
  machine_.rebuild(std::move(graph));
  for (auto& [uid, pod] : pods_) {
    pod.job = pod.node.empty() ? 0 : machine_.book(pod.node, pod.shape->request, pod.tag);
  }
  ++room_version_;
  ++intrusion_version_;
}

Site& Cluster::site() {
  catch_up();
  return machine_.site();
}

Pod* Cluster::find(const std::string& uid) {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : &found->second;
}

Pod& Cluster::update(PodReport report, bool is_watched) {
  const auto [entry, is_new] = pods_.try_emplace(std::move(report.uid));
  Pod& pod = entry->second;
  pod.uid = entry->first;
  const bool joins = is_new || pod.gang != report.gang;
  if (joins) {
    if (!is_new) groups_.erase(pod.in_group);
    pod.gang = report.gang;
    pod.in_group = groups_.emplace(pod.group(), &pod);
  }
  pod.name = report.name;
  pod.gang_size = report.gang_size;
  pod.created = report.created;
  pod.is_present = report.is_present;
  if (is_watched) pod.list = list_;

  std::shared_ptr<const PodShape> shape = share(std::move(report.shape));
  // A binding that has gone out cannot be called back.
  const bool is_final = decides_alone() && pod.state == PodState::kSteered;
  const bool keeps_plan = pod.is_planned() && report.state < PodState::kBound &&
                          (is_final || (shape == pod.shape && !joins));
  if (keeps_plan) return pod;
  TagPtr tag = share(std::move(report.facts));
  if (!is_new && (shape->request != pod.shape->request || tag != pod.tag)) release(pod);
  pod.tag = std::move(tag);
  pod.shape = std::move(shape);
  if (!report.node.empty() && report.node != pod.node) ++intrusion_version_;
  move(pod, report.state, report.node);
  return pod;
}

void Cluster::remove(Pod& pod) {
  release(pod);
  --counts_[static_cast<int>(pod.state)];
  held_.erase(&pod);
  groups_.erase(pod.in_group);
  pods_.erase(std::string(pod.uid));
}

void Cluster::move(Pod& pod, PodState state, const std::string& node) {
  if (pod.state != PodState::kGone) --counts_[static_cast<int>(pod.state)];
  if (pod.state == PodState::kHeld) held_.erase(&pod);
  if (state == PodState::kHeld) held_.insert(&pod);
  pod.state = state;
  ++counts_[static_cast<int>(state)];
  if (pod.node == node) return;
  release(pod);
  pod.node = node;
  if (node.empty()) return;
  ++by_priority_[pod.facts().priority];
  ++booking_version_;
  if (!machine_.is_stale()) pod.job = machine_.book(node, pod.shape->request, pod.tag);
}

void Cluster::release(Pod& pod) {
  if (pod.job != 0) {
    machine_.site().live_engine().cancel(pod.job);
    ++room_version_;
  }
  if (!pod.node.empty() && --by_priority_[pod.facts().priority] == 0) {
    by_priority_.erase(pod.facts().priority);
  }
  pod.job = 0;
  pod.node.clear();
}

std::vector<Pod*> Cluster::unlisted() {
  std::vector<Pod*> pods;
  for (auto& [uid, pod] : pods_) {
    if (pod.is_watched() && pod.list != list_) pods.push_back(&pod);
  }
  return pods;
}

std::vector<Pod*> Cluster::members_of(std::string_view group) const {
  std::vector<Pod*> members;
  for (auto [member, end] = groups_.equal_range(group); member != end; ++member) {
    members.push_back(member->second);
  }
  return members;
}

std::vector<Pod*> Cluster::held_below(std::int64_t priority) const {
  std::vector<Pod*> pods;
  std::ranges::copy_if(held_, std::back_inserter(pods),
                       [&](const Pod* pod) { return pod->facts().priority < priority; });
  return pods;
}

std::vector<Pod*> Cluster::running_below(std::int64_t priority) {
  std::vector<Pod*> pods;
  for (auto& [uid, pod] : pods_) {
    if (pod.job != 0 && pod.state >= PodState::kSteered && pod.facts().priority < priority) {
      pods.push_back(&pod);
    }
  }
  return pods;
}

std::shared_ptr<const PodShape> Cluster::share(PodShape shape) {
  std::string key = shape.key();
  return shapes_.share(std::move(key), [&] { return std::move(shape); });
}

TagPtr Cluster::share(kube::Pod facts) {
  std::string key =
      facts.key() + (facts.is_terminating ? '-' : '+') + (facts.may_preempt ? '!' : '.');
  return tags_.share(std::move(key), [&] {
    kube::PodTag tag;
    tag.pod = std::make_shared<const kube::Pod>(std::move(facts));
    return tag;
  });
}

}  // namespace rq::service
