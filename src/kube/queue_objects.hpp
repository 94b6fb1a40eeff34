#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/classes.hpp"

namespace rq::kube {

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

/// The queues of Volcano and Kueue, as they were declared. A later object replaces its namesake.
struct QueueObjects {
  ByName<VolcanoQueue> volcano_queues;
  ByName<ClusterQueue> cluster_queues;
  /// By "NAMESPACE/NAME".
  ByName<LocalQueue> local_queues;
  ByName<ResourceFlavor> flavors;
  /// Their labels.
  ByName<Properties> namespaces;

  /// False if it is none of these, nor a Cohort.
  bool add(const Object& object, const std::string& file, Warnings& warnings);
  /// Null if the LocalQueue or its ClusterQueue is unknown.
  const ClusterQueue* behind(std::string_view local_queue) const;
};

}  // namespace rq::kube
