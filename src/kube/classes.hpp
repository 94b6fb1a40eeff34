#pragma once

#include <map>
#include <string>

#include "kube/node_rules.hpp"
#include "kube/object.hpp"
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

}  // namespace rq::kube
