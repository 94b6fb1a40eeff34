// The classes and queues that a cluster has declared, as they were written.
#pragma once

#include <map>

#include "kube/node_rules.hpp"
#include "kube/resources.hpp"

namespace rq::kube {

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

/// A workload's standing in a queue, in the terms of Request.
struct Standing {
  std::string priority = {};
  bool may_preempt = true;

  bool operator==(const Standing&) const = default;
};

/// By the `preemptionPolicy` of a class or of a pod's spec.
bool allows_preemption(const Field& map);

struct RuntimeClass {
  ResourceList overhead;
  NodeRules rules;
};

/// What admission looks up by a class's name. An unknown name is an Error if any class of its kind
/// was given. If none was, it is a warning: the user may not have thought them needed.
class Classes {
 public:
  /// False unless it is a PriorityClass, a WorkloadPriorityClass or a RuntimeClass.
  bool add(const Object& object);

  /// That of a pod which names no class.
  const Standing& default_standing() const { return default_; }
  Standing priority_class(const Field& name, Warnings& warnings) const;
  Standing workload_priority_class(const Field& name, Warnings& warnings) const;
  /// Null if the pod names none, or one that is unknown.
  const RuntimeClass* runtime_class(const Field& pod_spec, Warnings& warnings) const;

  /// Of both kinds of priority class, and the built-in ones.
  ByName<std::int64_t> priorities() const;

 private:
  ByName<Standing> priorities_;
  ByName<Standing> workload_priorities_;
  ByName<RuntimeClass> runtimes_;
  Standing default_;
};

/// Where an object was declared.
struct Origin {
  std::string file;
  int line = 0;

  std::string located(std::string_view text) const { return Error::located(file, line, text); }
};

struct VolcanoQueue {
  Origin origin;
  ResourceList capability;
  bool is_fifo = false;
  bool is_open = true;
};

struct ResourceFlavor {
  /// Its node labels and tolerations, which admitted pods take on.
  NodeRules rules;
  /// Which pods must tolerate to be admitted.
  std::vector<Taint> taints;
};

/// Resources that a ClusterQueue gives out together, under the first of the group's flavors.
struct ResourceGroup {
  std::string flavor;
  ResourceList nominal;
  /// A resource that is not listed may be borrowed without limit.
  ResourceList borrowing_limits;
  /// Likewise, all that is idle of it may be lent.
  ResourceList lending_limits = {};
};

struct ClusterQueue {
  Origin origin;
  std::vector<ResourceGroup> groups = {};
  std::string cohort = {};
  /// Absent if it admits no namespace.
  std::optional<Term> namespaces = {};
  bool is_strict = false;
  bool is_held = false;
  bool preempts_within = false;
  /// "Never", "LowerPriority" or "Any"; a literal.
  std::string_view reclaim = "Never";
};

struct LocalQueue {
  Origin origin;
  std::string cluster_queue;
  bool is_held = false;
};

/// All that a manifest is read in the light of, apart from the machine. A later object replaces its
/// namesake.
struct Catalog {
  Classes classes;
  ByName<VolcanoQueue> volcano_queues;
  ByName<ClusterQueue> cluster_queues;
  /// By "NAMESPACE/NAME".
  ByName<LocalQueue> local_queues;
  ByName<ResourceFlavor> flavors;
  /// Their labels.
  ByName<Properties> namespaces;
  /// The level that every workload must fit within one of, or "". A type or a label.
  std::string gang_level;

  /// False if it is none of these, nor a Cohort.
  bool add(const Object& object, const std::string& file, Warnings& warnings);
  /// Adds a file's classes and queues, all or none.
  void add_file(const Input& input, Warnings& warnings);
  /// Null if the LocalQueue or its ClusterQueue is unknown.
  const ClusterQueue* behind(std::string_view local_queue) const;
};

}  // namespace rq::kube
