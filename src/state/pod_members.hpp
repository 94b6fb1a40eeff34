// The names of a pod's parts in a saved file, which are Kubernetes' own where it has one.
#pragma once

#include "io/members.hpp"
#include "kube/pod.hpp"

namespace rq {

template <>
struct StoredAs<kube::Quantity> {
  static std::string store(kube::Quantity amount) {
    return amount.is_whole() ? std::to_string(amount.whole())
                             : std::to_string(amount.thousandths()) + 'm';
  }
  static kube::Quantity restore(const std::string& text) { return kube::Quantity::parse(text); }
};

template <>
struct StoredAs<kube::ResourceList> {
  static kube::ByName<kube::Quantity> store(const kube::ResourceList& list) {
    kube::ByName<kube::Quantity> map;
    for (const auto& [name, quantity] : list.items()) map[name] = quantity;
    return map;
  }
  static kube::ResourceList restore(const kube::ByName<kube::Quantity>& map) {
    kube::ResourceList list;
    for (const auto& [name, quantity] : map) list[name] = quantity;
    return list;
  }
};

template <>
inline constexpr auto kNames<kube::Requirement::Test> =
    std::array<std::string_view, 6>{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};

template <>
inline constexpr auto kMembers<kube::Requirement> = [] {
  using T = kube::Requirement;
  return std::tuple{Named{"key", &T::label}, Named{"operator", &T::test},
                    Named{"values", &T::values}};
}();

template <>
inline constexpr auto kMembers<kube::Selector> =
    std::tuple{Named{"matchExpressions", &kube::Selector::term}};

template <>
inline constexpr auto kMembers<kube::Toleration> = [] {
  using T = kube::Toleration;
  return std::tuple{Named{"key", &T::key}, Named{"value", &T::value}, Named{"effect", &T::effect}};
}();

template <>
inline constexpr auto kMembers<kube::NodeRules> = [] {
  using T = kube::NodeRules;
  return std::tuple{Named{"nodeSelector", &T::selector}, Named{"nodeAffinity", &T::affinity},
                    Named{"tolerations", &T::tolerations}, Named{"veto", &T::veto}};
}();

template <>
inline constexpr auto kMembers<kube::HostPort> = [] {
  using T = kube::HostPort;
  return std::tuple{Named{"hostPort", &T::number}, Named{"protocol", &T::protocol},
                    Named{"hostIP", &T::address}};
}();

template <>
inline constexpr auto kMembers<kube::AffinityTerm> = [] {
  using T = kube::AffinityTerm;
  return std::tuple{Named{"labelSelector", &T::pods}, Named{"namespaces", &T::namespaces},
                    Named{"namespaceSelector", &T::more_namespaces},
                    Named{"topologyKey", &T::topology_key}};
}();

template <>
inline constexpr auto kMembers<kube::SpreadConstraint> = [] {
  using T = kube::SpreadConstraint;
  return std::tuple{Named{"labelSelector", &T::pods},
                    Named{"topologyKey", &T::topology_key},
                    Named{"maxSkew", &T::max_skew},
                    Named{"minDomains", &T::min_domains},
                    Named{"honorsAffinity", &T::honors_affinity},
                    Named{"honorsTaints", &T::honors_taints}};
}();

template <>
inline constexpr auto kMembers<kube::VolumeTraits> = [] {
  using T = kube::VolumeTraits;
  return std::tuple{Named{"storage", &T::size}, Named{"accessModes", &T::access_modes},
                    Named{"block", &T::is_block}};
}();

template <>
inline constexpr auto kMembers<kube::VolumeClaim> = [] {
  using T = kube::VolumeClaim;
  return std::tuple{Named{"traits", &T::traits},
                    Named{"storageClassName", &T::storage_class},
                    Named{"selector", &T::volumes},
                    Named{"volumeName", &T::volume},
                    Named{"selectedNode", &T::selected_node},
                    Named{"awaitsBinding", &T::awaits_binding},
                    Named{"leaving", &T::is_leaving},
                    Named{"new", &T::is_new}};
}();

template <>
inline constexpr auto kMembers<kube::VolumeUse> = std::tuple{
    Named{"claimName", &kube::VolumeUse::claim}, Named{"template", &kube::VolumeUse::pattern}};

template <>
inline constexpr auto kMembers<kube::DeviceUse> = std::tuple{
    Named{"name", &kube::DeviceUse::name}, Named{"template", &kube::DeviceUse::is_template}};

template <>
inline constexpr auto kMembers<kube::QuotaFacts> = [] {
  using T = kube::QuotaFacts;
  return std::tuple{Named{"limits", &T::limits},
                    Named{"unstated", &T::unstated},
                    Named{"priorityClassName", &T::priority_class},
                    Named{"terminating", &T::has_deadline},
                    Named{"bestEffort", &T::is_best_effort},
                    Named{"crossNamespacePodAffinity", &T::looks_across_namespaces}};
}();

template <>
inline constexpr auto kNames<kube::QueueFacts::Topology> =
    std::array<std::string_view, 4>{"none", "unconstrained", "preferred", "required"};

template <>
inline constexpr auto kMembers<kube::QueueFacts> = [] {
  using T = kube::QueueFacts;
  return std::tuple{
      Named{"topology", &T::topology},          Named{"level", &T::level},
      Named{"podSetGroup", &T::set_group},      Named{"admitted", &T::is_admitted},
      Named{"preemptable", &T::is_preemptable}, Named{"awaitsEnqueue", &T::awaits_enqueue},
      Named{"workload", &T::workload},          Named{"podGroup", &T::pod_group},
      Named{"volcanoQueue", &T::volcano_queue}, Named{"owner", &T::owner}};
}();

template <>
inline constexpr auto kMembers<kube::Pod> = [] {
  using T = kube::Pod;
  return std::tuple{Named{"namespace", &T::name_space},
                    Named{"labels", &T::labels},
                    Named{"requests", &T::request},
                    Named{"nodes", &T::rules},
                    Named{"ports", &T::ports},
                    Named{"podAffinity", &T::affinity},
                    Named{"podAntiAffinity", &T::anti_affinity},
                    Named{"topologySpreadConstraints", &T::spread},
                    Named{"volumes", &T::volumes},
                    Named{"resourceClaims", &T::devices},
                    Named{"quota", &T::quota},
                    Named{"queueing", &T::queueing},
                    Named{"priority", &T::priority},
                    Named{"mayPreempt", &T::may_preempt},
                    Named{"daemonSet", &T::daemon_set},
                    Named{"exists", &T::exists},
                    Named{"safeToEvict", &T::is_safe_to_evict},
                    Named{"localStorage", &T::has_local_storage},
                    Named{"deleted", &T::is_terminating},
                    Named{"hasController", &T::has_controller},
                    Named{"gated", &T::is_gated},
                    Named{"started", &T::has_started},
                    Named{"ready", &T::is_ready},
                    Named{"fault", &T::fault}};
}();

}  // namespace rq
