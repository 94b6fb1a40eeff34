#include "kube/pod.hpp"

#include <fmt/format.h>

#include "kube/filter/rule.hpp"

namespace rq::kube {

void Pod::read_rules(const Field& spec, std::span<const Container> containers,
                     std::string_view name) {
  try {
    rules = NodeRules::read(spec, exists);
  } catch (const Error& error) {
    // A later Kubernetes may allow more, which matters only if the pod is to be placed again.
    if (!exists) throw;
    fault = error.what();
  }
  read_host_ports(spec, *this);
  read_pod_affinity(spec, *this);
  read_topology_spread(spec, *this);
  read_volumes(spec, name, *this);
  read_device_claims(spec, *this);
  read_quota_facts(spec, containers, *this);
}

std::string Pod::key() const {
  std::string key;
  const auto add = [&](std::string_view text) { append_to_key(key, text); };
  add(name_space);
  for (const auto& [label, value] : labels) add(fmt::format("{}={}", label, value));
  for (const ResourceList* list : {&request, &quota.limits}) {
    key += '|';
    for (const auto& [resource, quantity] : list->items()) {
      add(fmt::format("{} {}", resource, quantity.thousandths()));
    }
  }
  add(rules.filter()->key());
  for (const HostPort& p : ports) add(fmt::format("{} {} {}", p.number, p.protocol, p.address));
  for (const AffinityTerm& term : affinity) add('+' + term.key);
  for (const AffinityTerm& term : anti_affinity) add('-' + term.key);
  for (const SpreadConstraint& s : spread) {
    add(fmt::format("{} {} {} {} {} {}", s.topology_key, s.max_skew, s.min_domains,
                    s.honors_affinity, s.honors_taints, s.pods.key()));
  }
  for (const VolumeUse& use : volumes) {
    add('v' + use.claim + (use.pattern ? use.pattern->key() : ""));
  }
  for (const DeviceUse& use : devices) add((use.is_template ? 't' : 'd') + use.name);
  add(fmt::format("{} {} {} {} {}", fmt::join(quota.unstated, ","), quota.has_deadline,
                  quota.looks_across_namespaces, quota.priority_class, priority));
  add(daemon_set);
  add(queueing.key());
  return key;
}

std::string PodTag::key() const {
  return fmt::format("{} {} {}", fmt::ptr(catalog.get()), own_quorum.value_or(-1), pod->key());
}

}  // namespace rq::kube
