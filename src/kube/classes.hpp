// PriorityClasses, WorkloadPriorityClasses and RuntimeClasses, which admission looks up by name.
#pragma once

#include <set>

#include "kube/node_rules.hpp"
#include "kube/resources.hpp"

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

/// An unknown name is an Error if any class of its kind was given. If none was, it is a warning:
/// the user may not have thought them needed.
class Classes {
 public:
  /// False unless it is a PriorityClass, a WorkloadPriorityClass or a RuntimeClass.
  bool add(const Object& object);

  /// That of a pod which names no class.
  Standing default_standing() const {
    return defaults_.empty() ? Standing() : priorities_.at(default_name());
  }
  /// Of the class that gives it, or "".
  std::string default_name() const { return defaults_.empty() ? "" : defaults_.begin()->second; }
  Standing priority_class(const Field& name, Warnings& warnings) const;
  Standing workload_priority_class(const Field& name, Warnings& warnings) const;
  /// Null if the pod names none, or one that is unknown, which is then among the `doubts`.
  const RuntimeClass* runtime_class(const Field& pod_spec, Warnings& doubts) const;

  /// Of the PriorityClasses, with the built-in ones.
  ByName<std::int64_t> priorities() const;
  ByName<std::int64_t> workload_priorities() const;

 private:
  ByName<Standing> priorities_;
  ByName<Standing> workload_priorities_;
  ByName<RuntimeClass> runtimes_;
  /// The value and name of each that is a `globalDefault`. Admission takes the lowest.
  std::set<std::pair<std::int64_t, std::string>> defaults_;
};

}  // namespace rq::kube
