// The objects that a cluster has declared beside its nodes and pods, as they were written.
#pragma once

#include <map>

#include "kube/classes.hpp"
#include "kube/device_objects.hpp"
#include "kube/kueue/objects.hpp"
#include "kube/limit_range.hpp"
#include "kube/pod.hpp"
#include "kube/policies.hpp"
#include "kube/volcano/objects.hpp"

namespace rq::kube {

/// The label that has a namespace's own name.
inline constexpr std::string_view kNamespaceLabel = "kubernetes.io/metadata.name";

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
  void add_file(const Document& document, Warnings& warnings);
  void add_file(const Input& input, Warnings& warnings) {
    add_file(Document::parse(input), warnings);
  }
  /// How to supply what is missing: "`kubectl get ...` prints them for --objects".
  std::string remedy(std::string_view kind) const;
  /// The doubts about a kind that is forbidden, and about one object. Both end with the remedy.
  std::string may_bear(std::string_view kind) const;
  std::string not_loaded(std::string_view kind, std::string_view name) const;
};

}  // namespace rq::kube
