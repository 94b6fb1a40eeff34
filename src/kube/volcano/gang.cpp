#include "kube/volcano/gang.hpp"

#include "engine/engine.hpp"

namespace rq::kube::volcano {

std::vector<Gang> find_gangs(const Engine& engine, const Objects& objects, const Shares& shares,
                             const ByName<std::int64_t>& priorities) {
  std::vector<Gang> gangs;
  ByName<std::size_t> indices;
  for_each_found_pod(engine, [&](JobId id, const PodTag& tag, VertexId node) {
    const Pod& pod = *tag.pod;
    const QueueFacts& facts = pod.queueing;
    const std::string name =
        facts.pod_group.empty() ? tag.name : pod.name_space + '/' + facts.pod_group;
    const PodGroup* const group =
        facts.pod_group.empty() ? nullptr : find_named(objects.pod_groups, name);
    const AccountId queue =
        shares.queue_named(group != nullptr ? group->queue : facts.volcano_queue);
    if (queue == kNoAccount) return;
    const auto [index, is_new] = indices.try_emplace(name, gangs.size());
    if (is_new) {
      const Priority* const priority =
          group != nullptr ? find_named(priorities, group->priority_class) : nullptr;
      gangs.push_back({queue, priority != nullptr ? *priority : pod.priority, id - kUnbounded});
    }
    Gang& gang = gangs[index->second];
    gang.pods.push_back({id, node, &pod, to_units(pod.request)});
    gang.least_pods = group != nullptr ? group->quorum : std::ssize(gang.pods);
  });
  return gangs;
}

Shares::Load load_of(const Gang& gang, const Shares& shares, Scheduler& scheduler) {
  Shares::Load load{shares.nothing(), shares.nothing(), shares.nothing(), shares.nothing()};
  if (gang.job == nullptr) {
    for (Amount i = 0; i < std::ssize(gang.pods); ++i) {
      const Amounts pod = shares.amounts_of(gang.pods[i].units, 1);
      add(load.allocated, pod, 1);
      if (i >= gang.least_pods) add(load.elastic, pod, 1);
    }
    load.requested = load.allocated;
    return load;
  }
  for (const SetDemand& set : gang.sets) {
    const bool exists =
        gang.job->award || (set.pod() != nullptr && !set.pod()->queueing.awaits_enqueue);
    if (exists) add(load.requested, shares.amounts_of(set.each, set.most), 1);
  }
  if (!gang.runs()) {
    if (gang.job->award) load.inqueue = gang.quorum;
    return load;
  }
  for (const SetDemand& set : held_by(*gang.job, scheduler)) {
    add(load.allocated, shares.amounts_of(set.each, set.most), 1);
  }
  for (std::size_t r = 0; r < load.allocated.size(); ++r) {
    load.elastic[r] = std::max<Amount>(load.allocated[r] - gang.quorum[r], 0);
    load.requested[r] = std::max(load.requested[r], load.allocated[r]);
  }
  return load;
}

}  // namespace rq::kube::volcano
