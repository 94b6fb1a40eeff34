#include "kube/containers.hpp"

#include <fmt/core.h>

#include <array>

#include "base/spelling.hpp"

namespace rq::kube {
namespace {

using Item = ResourceList::Item;

/// Fails where a map of requests or limits names the resource, which is the first `{}` of the
/// cause.
[[noreturn]] void refuse(const Field& map, const Item& item, std::string_view cause,
                         std::string_view hint = "") {
  map->at(item.name).fail(fmt::format(fmt::runtime(cause), quote_briefly(item.name), hint));
}

void check_names_and_amounts(const Field& map, const ResourceList& list) {
  constexpr std::array<std::string_view, 4> kLikely = {"cpu", "memory", "ephemeral-storage",
                                                       "nvidia.com/gpu"};
  for (const Item& item : list.items()) {
    if (!is_requestable(item.name)) {
      refuse(map, item,
             "unknown resource {}: an extended resource needs a domain, as in nvidia.com/gpu{}",
             did_you_mean(item.name, kLikely));
    }
    if (is_extended(item.name) && !item.quantity.is_whole()) {
      map->at(item.name).fail_expecting("a whole number");
    }
  }
}

void check_against_limits(const Field& map, const ResourceList& requests,
                          const ResourceList& limits) {
  for (const Item& item : requests.items()) {
    const Quantity* const limit = limits.find(item.name);
    const bool is_exact = is_extended(item.name) || is_hugepages(item.name);
    if (is_exact && (limit == nullptr || *limit != item.quantity)) {
      refuse(map, item, "a request for {} needs a limit that equals it");
    }
    if (limit != nullptr && item.quantity > *limit) {
      refuse(map, item, "the request for {} is above its limit");
    }
  }
}

/// A misspelt `requests` would otherwise ask for nothing.
void check_keys(const Field& resources) {
  constexpr std::array<std::string_view, 3> kKeys = {"requests", "limits", "claims"};
  if (resources) resources->allow_keys(kKeys);
}

/// While a container is being resized, it counts as the larger of its old and new sizes.
Container read_running(const Field& spec, Container::Role role, const Field& statuses,
                       const Field& status) {
  Container container = read_container(spec["resources"], role);
  ResourceList& request = container.requests;
  statuses.for_each_item([&](const Field& state) {
    if (!state["resources"] || state["name"].text() != spec["name"].text()) return;
    if (condition_of(status, "PodResizePending")["reason"].text() == "Infeasible") request = {};
    request.raise_to(ResourceList::read(state["resources"]["requests"]));
    request.raise_to(ResourceList::read(state["allocatedResources"]));
  });
  return container;
}

void check_pod_level_names(const Field& map, const ResourceList& list) {
  for (const Item& item : list.items()) {
    if (item.name == "cpu" || item.name == "memory" || is_hugepages(item.name)) continue;
    refuse(map, item, "a pod's own resources can be cpu, memory and hugepages, but not {}");
  }
}

void apply_pod_level(const Field& resources, bool is_running, ResourceList& total) {
  check_keys(resources);
  const ResourceList requests = ResourceList::read(resources["requests"]);
  const ResourceList limits = ResourceList::read(resources["limits"]);
  check_pod_level_names(resources["requests"], requests);
  check_pod_level_names(resources["limits"], limits);
  check_against_limits(resources["requests"], requests, limits);

  const auto replace = [&](const Field& map, const Item& item) {
    // A running pod passed this test with its containers' specs, which their statuses may exceed.
    if (!is_running && item.quantity < total[item.name]) {
      refuse(map, item, "the pod's {} is less than its containers request");
    }
    total[item.name] = item.quantity;
  };
  for (const Item& limit : limits.items()) {
    if (requests.find(limit.name) != nullptr) continue;
    const Quantity* const of_containers = total.find(limit.name);
    if (of_containers == nullptr || is_hugepages(limit.name) ||
        (!is_running && *of_containers > limit.quantity)) {
      replace(resources["limits"], limit);
    }
  }
  for (const Item& request : requests.items()) replace(resources["requests"], request);
}

}  // namespace

Container read_container(const Field& resources, Container::Role role) {
  check_keys(resources);
  Container container{ResourceList::read(resources["requests"]),
                      ResourceList::read(resources["limits"]), role};
  check_names_and_amounts(resources["requests"], container.requests);
  check_names_and_amounts(resources["limits"], container.limits);
  check_against_limits(resources["requests"], container.requests, container.limits);
  container.requests.fill_from(container.limits);
  return container;
}

std::vector<Container> read_containers(const Field& spec, const Field& status) {
  using enum Container::Role;
  std::vector<Container> containers;
  spec["initContainers"].for_each_item([&](const Field& item) {
    containers.push_back(item["restartPolicy"].text() == "Always"
                             ? read_running(item, kSidecar, status["initContainerStatuses"], status)
                             : read_container(item["resources"], kInit));
  });
  spec["containers"].for_each_item([&](const Field& item) {
    containers.push_back(read_running(item, kApp, status["containerStatuses"], status));
  });
  return containers;
}

ResourceList total_of(std::span<const Container> containers, ResourceList Container::*list) {
  if (containers.size() == 1) return containers.front().*list;
  ResourceList steady;
  ResourceList sidecars;
  ResourceList peak;
  for (const Container& container : containers) {
    if (container.role != Container::Role::kInit) {
      (container.role == Container::Role::kApp ? steady : sidecars).add(container.*list);
      continue;
    }
    ResourceList while_it_runs = container.*list;
    while_it_runs.add(sidecars);
    peak.raise_to(while_it_runs);
  }
  steady.add(sidecars);
  steady.raise_to(peak);
  return steady;
}

ResourceList effective_request(const Field& spec, std::span<const Container> containers,
                               bool is_running, const ResourceList& class_overhead) {
  ResourceList total = total_of(containers, &Container::requests);
  if (const Field own = spec["resources"]) apply_pod_level(own, is_running, total);
  const Field overhead = spec["overhead"];
  const ResourceList written = ResourceList::read(overhead);
  check_names_and_amounts(overhead, written);
  total.add(overhead ? written : class_overhead);
  total[kPodsType] = Quantity::of(1);
  return total;
}

}  // namespace rq::kube
