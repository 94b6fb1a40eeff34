// The objects that a cluster has declared beside its nodes and pods, as they were written.
#pragma once

#include <map>

#include "kube/device_objects.hpp"
#include "kube/kueue/objects.hpp"
#include "kube/limit_range.hpp"
#include "kube/pod.hpp"
#include "kube/policies.hpp"
#include "kube/volcano/objects.hpp"

namespace rq::kube {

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
  /// Of the class that gives it, or "".
  const std::string& default_name() const { return default_name_; }
  Standing priority_class(const Field& name, Warnings& warnings) const;
  Standing workload_priority_class(const Field& name, Warnings& warnings) const;
  /// Null if the pod names none, or one that is unknown, which is then among the `doubts`.
  const RuntimeClass* runtime_class(const Field& pod_spec, Warnings& doubts) const;

  /// Of both kinds of priority class, and the built-in ones.
  ByName<std::int64_t> priorities() const;

 private:
  ByName<Standing> priorities_;
  ByName<Standing> workload_priorities_;
  ByName<RuntimeClass> runtimes_;
  Standing default_;
  std::string default_name_;
};

/// All that a manifest is read in the light of, apart from the machine. A later object replaces its
/// namesake.
struct Catalog {
  Classes classes;
  kueue::Objects kueue;
  volcano::Objects volcano;
  /// Their labels.
  ByName<Properties> namespaces;
  /// By namespace, and then by name.
  ByName<ByName<LimitRange>> limit_ranges;
  ByName<ByName<ResourceQuota>> quotas;
  ByName<ByName<DisruptionBudget>> budgets;
  Storage storage;
  DeviceObjects devices;
  /// The specs of Kubeflow's runtimes, by "NAME" or "NAMESPACE/NAME".
  ByName<std::shared_ptr<const Document>> training_runtimes;

  /// The kinds of which the cluster's objects were given, so that one which is not here does not
  /// exist; and those that the API server would not list.
  std::set<std::string, std::less<>> listed;
  std::set<std::string, std::less<>> forbidden;
  /// Those objects in the order of their coming, for a saved state.
  struct Given {
    Origin origin;
    std::string json;
  };
  std::vector<std::shared_ptr<const Given>> given;
  /// By namespace: the pods that were found there, with how many of each had a node and had none.
  struct Found {
    Amount bound = 0;
    Amount unbound = 0;
  };
  ByName<std::map<PodPtr, Found>> found_pods;
  /// The API server's ExtendedResourceToleration is on.
  bool tolerates_extended_resources = false;
  /// The level that every workload must fit within one of, or "". A type or a label.
  std::string gang_level;

  /// False if it is none of these.
  bool add(const Object& object, const std::string& file);
  /// The same for one of the cluster's own objects, whose kind is then `listed`.
  bool add_listed(const Object& object, const std::string& file);
  /// Adds a file of those, all or none.
  void add_file(const Input& input, Warnings& warnings);
  /// How to supply what is missing: "`kubectl get ...` prints them for --objects".
  std::string remedy(std::string_view kind) const;
};

}  // namespace rq::kube
