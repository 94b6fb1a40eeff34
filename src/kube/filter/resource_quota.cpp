// A namespace's ResourceQuotas, which let a new pod go to any node or to none.
#include <fmt/core.h>

#include <algorithm>

#include "kube/filter/rule.hpp"

namespace rq::kube {
namespace {

bool is_in_scope(const Requirement& scope, const QuotaFacts& pod) {
  const std::string& name = scope.label;
  if (name == "PriorityClass") {
    return scope.holds(pod.priority_class.empty() ? nullptr : &pod.priority_class);
  }
  if (name.ends_with("Terminating")) return pod.has_deadline == (name == "Terminating");
  if (name.ends_with("BestEffort")) return pod.is_best_effort == (name == "BestEffort");
  return name == "CrossNamespacePodAffinity" && pod.looks_across_namespaces;
}

bool covers(const ResourceQuota& quota, const Pod& pod) {
  return std::ranges::all_of(quota.scopes,
                             [&](auto& scope) { return is_in_scope(scope, pod.quota); });
}

/// "requests.cpu" is of "cpu".
std::string_view resource_in(std::string_view entry) {
  for (const std::string_view prefix : {"requests.", "limits."}) {
    if (entry.starts_with(prefix)) return entry.substr(prefix.size());
  }
  return entry;
}

/// What one pod adds to an entry of a quota. The claims of one that exists are there already.
Quantity charge_of(const Pod& pod, std::string_view entry) {
  Quantity charge;
  if (entry == "requests.storage" || entry.ends_with("persistentvolumeclaims")) {
    for (const VolumeUse& use : pod.volumes) {
      if (!use.pattern || pod.exists || entry.find("storageclass") != std::string_view::npos) {
        continue;
      }
      charge += entry == "requests.storage" ? use.pattern->traits.size : Quantity::of(1);
    }
    return charge;
  }
  if (entry == "count/pods") entry = kPodsType;
  const std::string_view resource = resource_in(entry);
  const bool is_limit = entry.starts_with("limits.");
  if (is_extended(resource) && !entry.starts_with("requests.")) return charge;
  const Quantity* const listed = (is_limit ? pod.quota.limits : pod.request).find(resource);
  return listed == nullptr ? charge : *listed;
}

/// The cluster's own count, less the pods of it that we have booked, plus all that are booked now.
Quantity use_of(const ResourceQuota& quota, const std::string& entry, Scene& scene) {
  const auto charge = [&](const Pod& pod, Amount count) {
    return covers(quota, pod) ? charge_of(pod, entry).times(count) : Quantity();
  };
  Quantity bound;
  Quantity unbound;
  if (const auto* const found = find_named(scene.catalog.found_pods, scene.pod.name_space)) {
    for (const auto& [pod, counts] : *found) {
      bound += charge(*pod, counts.bound);
      unbound += charge(*pod, counts.unbound);
    }
  }
  const Quantity* const counted = quota.used ? quota.used->find(entry) : nullptr;
  Quantity use = counted != nullptr ? counted->minus(bound) : unbound;
  if (scene.actual != nullptr) use = {};
  for (const auto& [pod, group] : scene.index.groups_in(scene.pod.name_space)) {
    use += charge(*pod, group.count);
  }
  return use;
}

/// "" if the quota lets the pod in.
std::string objection_of(const ResourceQuota& quota, Scene& scene) {
  const Pod& pod = scene.pod;
  const bool makes_claims =
      std::ranges::any_of(pod.volumes, [](auto& use) { return use.pattern.has_value(); });
  for (const auto& [entry, hard] : quota.hard.items()) {
    if ((makes_claims && entry.find(".storageclass.") != std::string::npos) ||
        (!pod.devices.empty() && entry.find("resource.k8s.io") != std::string::npos)) {
      scene.doubt(fmt::format("a quota of {} is not modelled", quote_briefly(entry)));
    }
    const std::string stated = entry == resource_in(entry) ? "requests." + entry : entry;
    if (std::ranges::count(pod.quota.unstated, stated) > 0) {
      return "each container must state " + stated;
    }
    const Quantity charge = charge_of(pod, entry);
    if (charge == Quantity()) continue;
    const Quantity left = hard.minus(use_of(quota, entry, scene));
    if (charge <= left) continue;
    return fmt::format("{} of {} left", quantity_text(resource_in(entry), left), entry);
  }
  return "";
}

bool looks_across_namespaces(const Field& affinity) {
  bool does = false;
  const auto look_at = [&](const Field& item) {
    const Field term = item["podAffinityTerm"].otherwise(item);
    does |= term["namespaces"].has_content() || term["namespaceSelector"];
  };
  for (const Field& kind : {affinity["podAffinity"], affinity["podAntiAffinity"]}) {
    kind[kRequired].for_each_item(look_at);
    kind["preferredDuringSchedulingIgnoredDuringExecution"].for_each_item(look_at);
  }
  return does;
}

}  // namespace

void read_quota_facts(const Field& spec, std::span<const Container> containers, Pod& pod) {
  QuotaFacts& facts = pod.quota;
  const Field own = spec["resources"];
  facts.limits = ResourceList::read(own["limits"]);
  facts.limits.fill_from(total_of(containers, &Container::limits));
  const ResourceList overhead = ResourceList::read(spec["overhead"]);
  for (const auto& [resource, quantity] : overhead.items()) {
    if (facts.limits.find(resource) != nullptr) facts.limits[resource] += quantity;
  }
  facts.is_best_effort = !own.has_content();
  for (const std::string_view entry :
       {"requests.cpu", "requests.memory", "limits.cpu", "limits.memory"}) {
    bool is_unstated = false;
    for (const Container& container : containers) {
      const Quantity* const stated =
          (entry.front() == 'l' ? container.limits : container.requests).find(resource_in(entry));
      is_unstated |= stated == nullptr;
      facts.is_best_effort &= stated == nullptr || *stated == Quantity();
    }
    if (is_unstated && !own.has_content()) facts.unstated.emplace_back(entry);
  }
  facts.priority_class = spec["priorityClassName"].text();
  facts.has_deadline = static_cast<bool>(spec["activeDeadlineSeconds"]);
  facts.looks_across_namespaces = looks_across_namespaces(spec["affinity"]);
}

void prepare_resource_quota(Scene& scene) {
  const auto* const quotas = find_named(scene.catalog.quotas, scene.pod.name_space);
  if (quotas == nullptr || scene.pod.exists) return;
  for (const auto& [name, quota] : *quotas) {
    const std::string objection = covers(quota, scene.pod) ? objection_of(quota, scene) : "";
    if (objection.empty()) continue;
    return scene.refuse(fmt::format("ruled out by the ResourceQuota {} ({})", name, objection));
  }
}

}  // namespace rq::kube
