#include "kube/limit_range.hpp"

#include <fmt/core.h>

namespace rq::kube {
namespace {

/// "" if the amounts are within the limits.
std::string breach_of(const LimitRange::Limits& limits, const Container& asked) {
  for (const auto& [resource, least] : limits.min.items()) {
    const Quantity* const request = asked.requests.find(resource);
    const Quantity* const limit = asked.limits.find(resource);
    if (request != nullptr && *request >= least && (limit == nullptr || *limit >= least)) continue;
    return fmt::format("a request of at least {} {}", quantity_text(resource, least), resource);
  }
  for (const auto& [resource, most] : limits.max.items()) {
    const Quantity* const request = asked.requests.find(resource);
    const Quantity* const limit = asked.limits.find(resource);
    if (limit != nullptr && *limit <= most && (request == nullptr || *request <= most)) continue;
    return fmt::format("a limit of at most {} {}", quantity_text(resource, most), resource);
  }
  for (const auto& [resource, ratio] : limits.max_ratio.items()) {
    const Quantity* const request = asked.requests.find(resource);
    const Quantity* const limit = asked.limits.find(resource);
    if (request != nullptr && limit != nullptr && *request > Quantity() && *limit > Quantity() &&
        limit->times(1000) <= request->times(ratio.thousandths())) {
      continue;
    }
    return fmt::format("a limit of {} that is at most {} times its request", resource,
                       static_cast<double>(ratio.thousandths()) / 1000);
  }
  return "";
}

std::string breach_of(const LimitRange::Limits& limits, std::span<const Container> containers) {
  if (limits.is_for_pods) {
    return breach_of(limits, Container{total_of(containers, &Container::requests),
                                       total_of(containers, &Container::limits)});
  }
  for (const Container& container : containers) {
    for (const auto& [resource, request] : container.requests.items()) {
      const Quantity* const limit = container.limits.find(resource);
      if (limit == nullptr || request <= *limit) continue;
      return fmt::format("a request within the default limit of {} {}",
                         quantity_text(resource, *limit), resource);
    }
    if (std::string breach = breach_of(limits, container); !breach.empty()) return breach;
  }
  return "";
}

}  // namespace

LimitRange LimitRange::read(const Field& spec) {
  LimitRange range;
  spec["limits"].for_each_item([&](const Field& item) {
    const std::string_view type = item.required("type").text();
    if (type != "Container" && type != "Pod") return;
    const auto list = [&](std::string_view key) { return ResourceList::read(item[key]); };
    Limits limits{type == "Pod",   list("min"),           list("max"), list("maxLimitRequestRatio"),
                  list("default"), list("defaultRequest")};
    if (!limits.is_for_pods) {
      limits.default_limits.fill_from(limits.max);
      limits.default_requests.fill_from(limits.default_limits);
      limits.default_requests.fill_from(limits.min);
    }
    range.limits.push_back(std::move(limits));
  });
  return range;
}

std::string apply_limit_ranges(const ByName<LimitRange>& ranges, std::span<Container> containers) {
  for (const auto& [name, range] : ranges) {
    for (const LimitRange::Limits& limits : range.limits) {
      for (Container& container : containers) {
        container.limits.fill_from(limits.default_limits);
        container.requests.fill_from(limits.default_requests);
      }
    }
  }
  for (const auto& [name, range] : ranges) {
    for (const LimitRange::Limits& limits : range.limits) {
      const std::string breach = breach_of(limits, containers);
      if (breach.empty()) continue;
      return fmt::format("ruled out by the LimitRange {} (it wants {} for each {})", name, breach,
                         limits.is_for_pods ? "pod" : "container");
    }
  }
  return "";
}

}  // namespace rq::kube
