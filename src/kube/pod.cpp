#include "kube/pod.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/split.hpp"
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

void Pod::read_eviction_terms(const Field& metadata, const Field& spec) {
  const Field annotations = metadata["annotations"];
  const std::string_view is_safe = annotations[kSafeToEvict].text();
  if (is_safe == "true" || is_safe == "false") is_safe_to_evict = is_safe == "true";
  const std::vector<std::string_view> spared = split(annotations[kSafeLocalVolumes].text(), ",");
  spec["volumes"].for_each_item([&](const Field& volume) {
    const Field scratch = volume["emptyDir"];
    const bool is_local = volume["hostPath"] || (scratch && scratch["medium"].text() != "Memory");
    has_local_storage |= is_local && std::ranges::count(spared, volume["name"].text()) == 0;
  });
}

void AffinityTerm::make_key() {
  append_to_key(key, topology_key);
  append_to_key(key, pods.key());
  append_to_key(key, more_namespaces.key());
  for (const std::string& name : namespaces) append_to_key(key, name);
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
  for (const bool term :
       {is_safe_to_evict == true, is_safe_to_evict == false, has_local_storage, has_controller}) {
    key += term ? '1' : '0';
  }
  add(queueing.key());
  return key;
}

std::string PodTag::key() const {
  return fmt::format("{} {} {}", fmt::ptr(catalog.get()), own_quorum.value_or(-1), pod->key());
}

}  // namespace rq::kube
