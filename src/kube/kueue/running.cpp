#include "kube/kueue/running.hpp"

#include "engine/engine.hpp"
#include "kube/pod_groups.hpp"
#include "kube/queueing/demand.hpp"

namespace rq::kube::kueue {
namespace {

/// Far beyond any cluster, and small enough that millions add up.
constexpr Amount kMostOfAPod = Amount{1} << 44;

std::string label_of(const Pod& pod, std::string_view key) {
  const std::string* const value = find_named(pod.labels, key);
  return value == nullptr ? "" : *value;
}

class WorkloadFinder {
 public:
  WorkloadFinder(const QuotaTree& tree, const ByName<std::int64_t>& priorities)
      : tree_(tree), priorities_(priorities) {
    for (const auto& [name, workload] : tree.objects().workloads) add_workload(name, workload);
  }

  void add_pod(JobId id, const PodTag& tag, const Properties& node) {
    const Pod& pod = *tag.pod;
    const std::vector<std::string> names = names_for(tag);
    for (const std::string& name : names) {
      if (const std::size_t* const known = find_named(workloads_, name)) {
        return found_[*known].running.stranger.bookings.push_back(id);
      }
    }
    const AccountId queue = queue_of(pod);
    if (queue == kNoAccount) return;
    const auto [group, is_new] = groups_.try_emplace(names.front(), found_.size());
    if (is_new) {
      const Priority* const priority = find_named(priorities_, label_of(pod, kKueuePriorityLabel));
      found_.push_back(
          {{{names.front()}, {queue, priority != nullptr ? *priority : pod.priority, 0, 0, {}}},
           tag.started});
    }
    Running& running = found_[group->second].running;
    running.stranger.bookings.push_back(id);
    charge(running.holder, pod, node);
  }

  std::vector<Running> in_order() {
    std::ranges::stable_sort(found_, {}, &Found::since);
    std::vector<Running> all;
    for (Found& one : found_) {
      one.running.holder.admitted = std::ssize(all) - std::ssize(found_);
      all.push_back(std::move(one.running));
    }
    return all;
  }

 private:
  struct Found {
    Running running;
    std::string since;
  };

  void add_workload(const std::string& name, const AdmittedWorkload& workload) {
    const AccountId queue = tree_.queue_named(workload.cluster_queue);
    if (queue == kNoAccount) return;
    Holder holder{queue, workload.priority, 0, 0, {}};
    for (const auto& [flavor, units] : workload.usage) {
      const BalanceId balance = tree_.balance(queue, flavor, units.type);
      if (balance != kNoBalance) {
        add_use(holder.uses, {balance, std::min(units.amount, kMostOfAPod << 8)});
      }
    }
    workloads_[name] = found_.size();
    if (!workload.owner.empty()) {
      workloads_[name.substr(0, name.find('/') + 1) + workload.owner] = found_.size();
    }
    found_.push_back({{{name}, std::move(holder)}, workload.since});
  }

  /// By which its Workload may be known, the surest first. Each pod of a Deployment has its own.
  static std::vector<std::string> names_for(const PodTag& tag) {
    const Pod& pod = *tag.pod;
    const QueueFacts& facts = pod.queueing;
    std::vector<std::string> names;
    const auto add = [&](std::string_view kind, const std::string& name) {
      if (!name.empty()) names.push_back(pod.name_space + '/' + std::string(kind) + name);
    };
    add("", facts.workload);
    add("", label_of(pod, kKueueGroupLabel));
    add("JobSet/", label_of(pod, "jobset.sigs.k8s.io/jobset-name"));
    if (!facts.owner.starts_with("ReplicaSet/")) add("", facts.owner);
    add("Pod/", tag.name.substr(tag.name.find('/') + 1));
    return names;
  }

  AccountId queue_of(const Pod& pod) const {
    const LocalQueue* const local = find_named(
        tree_.objects().local_queues, pod.name_space + '/' + label_of(pod, kKueueQueueLabel));
    return tree_.queue_named(local != nullptr ? local->cluster_queue
                                              : label_of(pod, "kueue.x-k8s.io/cluster-queue-name"));
  }

  /// In each group, to the first flavor that its node is of, or else to the first.
  void charge(Holder& holder, const Pod& pod, const Properties& node) const {
    const std::vector<Units> request = to_units(pod.request);
    for (const ResourceGroup& group : tree_.queue(holder.queue)->groups) {
      auto flavor = std::ranges::find_if(group.flavors, [&](const FlavorQuotas& one) {
        return holds_on(tree_.objects().flavors.at(one.name).rules.selector, node);
      });
      if (flavor == group.flavors.end()) flavor = group.flavors.begin();
      for (const Units& units : request) {
        const BalanceId balance = tree_.balance(holder.queue, flavor->name, units.type);
        if (balance != kNoBalance) {
          add_use(holder.uses, {balance, std::min(units.amount, kMostOfAPod)});
        }
      }
    }
  }

  const QuotaTree& tree_;
  const ByName<std::int64_t>& priorities_;
  std::vector<Found> found_;
  /// Indices there: of Workload objects, by their names and their owners', and of pods without one.
  ByName<std::size_t> workloads_;
  ByName<std::size_t> groups_;
};

}  // namespace

std::vector<Running> find_running(const QuotaTree& tree, const ByName<std::int64_t>& priorities,
                                  const Engine* engine) {
  WorkloadFinder finder(tree, priorities);
  if (engine != nullptr) {
    for_each_found_pod(*engine, [&](JobId id, const PodTag& tag, VertexId node) {
      if (!tag.name.empty()) finder.add_pod(id, tag, engine->graph().properties(node));
    });
  }
  return finder.in_order();
}

}  // namespace rq::kube::kueue
