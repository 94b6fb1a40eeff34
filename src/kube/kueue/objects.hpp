// Kueue's objects, as they were written.
#pragma once

#include "kube/node_rules.hpp"
#include "kube/resources.hpp"
#include "sched/quota/account_tree.hpp"

namespace rq::kube::kueue {

struct ResourceFlavor {
  Origin origin;
  Properties labels;
  /// Its node labels and tolerations, which admitted pods take on.
  NodeRules rules;
  /// Which pods must tolerate to be admitted.
  std::vector<Taint> taints;
  /// The name of its Topology, or "".
  std::string topology;
};

struct FlavorQuotas {
  Origin origin;
  std::string name;
  /// One for each type of its group.
  std::vector<Terms> terms;
};

/// Resources that a set of pods gets from one flavor, which are tried in order.
struct ResourceGroup {
  /// As the graph names them.
  std::vector<std::string> types;
  std::vector<FlavorQuotas> flavors;
};

struct Cohort {
  Origin origin;
  /// The cohort that it is in, or "".
  std::string parent = {};
  std::vector<ResourceGroup> groups = {};
  double weight = 1;
};

/// Whom a workload may evict. Each allows more than the one before.
enum class Evicts : char { kNever, kLowerPriority, kLowerOrNewerEqualPriority, kAny };

struct ClusterQueue : Cohort {
  /// Absent if it admits no namespace.
  std::optional<Term> namespaces = {};
  bool is_strict = false;
  bool is_held = false;
  Evicts within_queue = Evicts::kNever;
  Evicts within_cohort = Evicts::kNever;
  /// The highest priority that it may evict from other queues while it borrows, if any.
  std::optional<std::int64_t> evicts_while_borrowing = {};
  bool tries_next_before_borrowing = false;
  bool tries_next_before_preempting = true;
  bool prefers_preemption = false;
  Warnings doubts = {};
  /// Equal for queues whose specs are.
  std::string key = {};
};

struct LocalQueue {
  Origin origin;
  std::string cluster_queue;
  bool is_held = false;
};

/// A Workload that has quota, and has not finished.
struct AdmittedWorkload {
  struct Usage {
    std::string flavor;
    Units units;
  };

  std::string cluster_queue;
  std::int64_t priority;
  /// When it got its quota, as a text that sorts by time.
  std::string since;
  /// "KIND/NAME" of its job, or "".
  std::string owner;
  std::vector<Usage> usage = {};
};

struct Configuration {
  enum class Strategy : char { kFinalShare, kInitialShare };

  /// Of preemption under fair sharing. Empty if that is off.
  std::vector<Strategy> strategies = {};
  /// Resources that begin so count against no quota.
  std::vector<std::string> excluded = {};
  bool ignores_undeclared = false;
  Warnings doubts = {};
};

/// A later object replaces its namesake.
struct Objects {
  ByName<ClusterQueue> cluster_queues;
  ByName<Cohort> cohorts;
  ByName<ResourceFlavor> flavors;
  /// The labels of their levels, widest first.
  ByName<std::vector<std::string>> topologies;
  /// Both by "NAMESPACE/NAME".
  ByName<LocalQueue> local_queues;
  ByName<AdmittedWorkload> workloads;
  std::optional<Configuration> configuration;

  /// False if it is none of these.
  bool add(const Object& object, const Origin& origin);
  /// Takes on those of the other's that it lacks.
  void fill_from(const Objects& other);
  /// Throws at a cycle of parents, and where a flavor or a topology is missing.
  void check() const;
  /// Null if the LocalQueue or its ClusterQueue is unknown.
  const ClusterQueue* behind(std::string_view local_queue) const;
  /// How many of the queue's flavors have a topology, and how many it has.
  std::pair<std::size_t, std::size_t> count_topologies(const ClusterQueue& queue) const;
};

}  // namespace rq::kube::kueue
