#include "live/cluster.hpp"

namespace rq::service {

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
  pod.is_present = report.is_present;
  if (is_watched) pod.list = list_;

  std::shared_ptr<const PodShape> shape = share(std::move(report.shape));
  const bool keeps_plan =
      pod.is_planned() && report.state < PodState::kBound && shape == pod.shape && !joins;
  if (keeps_plan) return pod;
  TagPtr tag = share(std::move(report.facts));
  if (!is_new && (shape->request != pod.shape->request || tag != pod.tag)) release(pod);
  pod.tag = std::move(tag);
  pod.shape = std::move(shape);
  move(pod, report.state, report.node);
  return pod;
}

void Cluster::remove(Pod& pod) {
  release(pod);
  --counts_[static_cast<int>(pod.state)];
  groups_.erase(pod.in_group);
  pods_.erase(std::string(pod.uid));
}

void Cluster::move(Pod& pod, PodState state, const std::string& node) {
  if (pod.state != PodState::kGone) --counts_[static_cast<int>(pod.state)];
  pod.state = state;
  ++counts_[static_cast<int>(state)];
  if (pod.node == node) return;
  release(pod);
  pod.node = node;
  if (!node.empty() && !machine_.is_stale()) {
    pod.job = machine_.book(node, pod.shape->request, pod.tag);
  }
}

void Cluster::release(Pod& pod) {
  if (pod.job != 0) {
    machine_.site().live_engine().cancel(pod.job);
    ++room_version_;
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

std::shared_ptr<const PodShape> Cluster::share(PodShape shape) {
  std::string key = shape.key();
  return shapes_.share(std::move(key), [&] { return std::move(shape); });
}

TagPtr Cluster::share(kube::Pod facts) {
  std::string key = facts.key() + (facts.is_terminating ? '-' : '+');
  return tags_.share(std::move(key), [&] {
    kube::PodTag tag;
    tag.pod = std::make_shared<const kube::Pod>(std::move(facts));
    return tag;
  });
}

}  // namespace rq::service
