#include "kube/pod_request.hpp"

#include <fmt/core.h>

#include <array>

#include "base/spelling.hpp"

namespace rq::kube {
namespace {

using Item = ResourceList::Item;

/// Where a resource is named in a map of requests or limits.
Value place_of(const Field& map, const Item& item) { return map->at(item.name); }

void check_names_and_amounts(const Field& map, const ResourceList& list) {
  constexpr std::array<std::string_view, 4> kLikely = {"cpu", "memory", "ephemeral-storage",
                                                       "nvidia.com/gpu"};
  for (const Item& item : list.items()) {
    if (!is_requestable(item.name)) {
      place_of(map, item).fail(fmt::format(
          "unknown resource {}: an extended resource needs a domain, as in nvidia.com/gpu{}",
          quote_briefly(item.name), did_you_mean(item.name, kLikely)));
    }
    if (is_extended(item.name) && !item.quantity.is_whole()) {
      place_of(map, item).fail_expecting("a whole number");
    }
  }
}

void check_against_limits(const Field& map, const ResourceList& requests,
                          const ResourceList& limits) {
  for (const Item& item : requests.items()) {
    const Quantity* const limit = limits.find(item.name);
    const bool is_exact = is_extended(item.name) || is_hugepages(item.name);
    if (is_exact && (limit == nullptr || *limit != item.quantity)) {
      place_of(map, item).fail(
          fmt::format("a request for {} needs a limit that equals it", quote_briefly(item.name)));
    }
    if (limit != nullptr && item.quantity > *limit) {
      place_of(map, item).fail(
          fmt::format("the request for {} is above its limit", quote_briefly(item.name)));
    }
  }
}

/// A misspelt `requests` would otherwise ask for nothing.
void check_keys(const Field& resources) {
  constexpr std::array<std::string_view, 3> kKeys = {"requests", "limits", "claims"};
  if (resources) resources->allow_keys(kKeys);
}

bool resize_is_infeasible(const Field& status) {
  bool infeasible = false;
  status["conditions"].for_each_item([&](const Field& condition) {
    infeasible |= condition["type"].text() == "PodResizePending" &&
                  condition["reason"].text() == "Infeasible";
  });
  return infeasible;
}

/// While a container is being resized, it counts as the larger of its old and new sizes.
ResourceList running_request(const Field& container, const Field& statuses, const Field& status) {
  ResourceList request = container_request(container["resources"]);
  statuses.for_each_item([&](const Field& state) {
    if (!state["resources"] || state["name"].text() != container["name"].text()) return;
    if (resize_is_infeasible(status)) request = {};
    request.raise_to(ResourceList::read(state["resources"]["requests"]));
    request.raise_to(ResourceList::read(state["allocatedResources"]));
  });
  return request;
}

ResourceList containers_total(const Field& spec, const Field& status, ResourceList steady) {
  spec["containers"].for_each_item([&](const Field& container) {
    steady.add(running_request(container, status["containerStatuses"], status));
  });
  ResourceList sidecars;
  ResourceList peak;
  spec["initContainers"].for_each_item([&](const Field& container) {
    if (container["restartPolicy"].text() == "Always") {
      sidecars.add(running_request(container, status["initContainerStatuses"], status));
      return;
    }
    ResourceList while_it_runs = container_request(container["resources"]);
    while_it_runs.add(sidecars);
    peak.raise_to(while_it_runs);
  });
  steady.add(sidecars);
  steady.raise_to(peak);
  return steady;
}

void check_pod_level_names(const Field& map, const ResourceList& list) {
  for (const Item& item : list.items()) {
    if (item.name == "cpu" || item.name == "memory" || is_hugepages(item.name)) continue;
    place_of(map, item).fail(
        fmt::format("a pod's own resources can be cpu, memory and hugepages, but not {}",
                    quote_briefly(item.name)));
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
      place_of(map, item).fail(fmt::format("the pod's {} is less than its containers request",
                                           quote_briefly(item.name)));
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

ResourceList container_request(const Field& resources) {
  check_keys(resources);
  ResourceList requests = ResourceList::read(resources["requests"]);
  const ResourceList limits = ResourceList::read(resources["limits"]);
  check_names_and_amounts(resources["requests"], requests);
  check_names_and_amounts(resources["limits"], limits);
  check_against_limits(resources["requests"], requests, limits);
  for (const Item& limit : limits.items()) {
    if (requests.find(limit.name) == nullptr) requests[limit.name] = limit.quantity;
  }
  return requests;
}

ResourceList effective_request(const Field& spec, const Field& status,
                               const PodAdditions& additions) {
  ResourceList total = containers_total(spec, status, additions.containers);
  if (const Field own = spec["resources"]) apply_pod_level(own, status.has_content(), total);
  const Field overhead = spec["overhead"];
  const ResourceList written = ResourceList::read(overhead);
  check_names_and_amounts(overhead, written);
  total.add(overhead ? written : additions.overhead);
  total[kPodsType] = Quantity::of(1);
  return total;
}

}  // namespace rq::kube
