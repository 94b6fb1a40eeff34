// Volcano's objects, as they were written.
#pragma once

#include "kube/filter/node_affinity.hpp"
#include "kube/resources.hpp"

namespace rq::kube::volcano {

inline constexpr const char* kRoot = "root";

struct Queue {
  Origin origin;
  /// "" for one directly below the root.
  std::string parent = {};
  Amount weight = 1;
  Amount priority = 0;
  ResourceList capability = {};
  ResourceList deserved = {};
  ResourceList guarantee = {};
  bool is_fifo = false;
  bool is_open = true;
  bool is_reclaimable = true;
  Warnings doubts = {};
  /// Equal for queues whose specs are.
  std::string key = {};
};

/// One that a cluster has.
struct PodGroup {
  std::string queue;
  Amount quorum;
  std::string priority_class;
};

struct HyperNode {
  /// One of the three selects.
  struct Member {
    Origin origin;
    bool is_node;
    std::string name;
    std::string pattern;
    Selector labels;
  };

  Origin origin;
  Amount tier;
  std::string tier_name;
  std::vector<Member> members = {};
};

/// That of the scheduler.
struct Configuration {
  enum class Action : char { kEnqueue, kAllocate, kPreempt, kReclaim, kGangPreempt, kGangReclaim };
  struct Plugin {
    /// The others have no say in what starts, or in who is evicted.
    enum class Kind : char {
      kPriority,
      kGang,
      kConformance,
      kOvercommit,
      kDrf,
      kProportion,
      kCapacity
    };

    Kind kind;
    bool judges_preemption = true;
    bool judges_reclaim = true;
  };

  std::vector<Action> actions = {};
  std::vector<std::vector<Plugin>> tiers = {};
  bool is_hierarchical = false;
  double overcommit_factor = 1.2;
  Warnings doubts = {};

  /// What Volcano is installed with.
  static Configuration standard();
  bool has(Action action) const;
  bool has(Plugin::Kind kind) const;
};

/// A later object replaces its namesake.
struct Objects {
  ByName<Queue> queues;
  ByName<HyperNode> hyper_nodes;
  /// By "NAMESPACE/NAME".
  ByName<PodGroup> pod_groups;
  std::optional<Configuration> configuration;

  /// False unless it is a Queue, a HyperNode or the scheduler's ConfigMap.
  bool add(const Object& object, const Origin& origin);
  /// False unless it is a PodGroup.
  bool add_pod_group(const Object& object);
  /// Takes on those of the other's that it lacks.
  void fill_from(const Objects& other);
  /// Throws at a cycle of parents, and where a parent is missing.
  void check() const;
};

bool is_hyper_node(const Object& object);

}  // namespace rq::kube::volcano
