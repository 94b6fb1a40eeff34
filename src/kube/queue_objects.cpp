#include "kube/queue_objects.hpp"

#include <fmt/core.h>

#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

constexpr std::string_view kKueue = "kueue.x-k8s.io";

bool is_held(const Field& spec) {
  return spec["stopPolicy"].choice({"None", "Hold", "HoldAndDrain"}) != "None";
}

VolcanoQueue read_volcano_queue(const Object& object, Origin origin) {
  const std::string_view state = object.root["status"]["state"].text();
  return {std::move(origin), ResourceList::read(object.spec()["capability"]),
          object.spec()["dequeueStrategy"].choice({"traverse", "fifo"}) == "fifo",
          state != "Closed" && state != "Closing"};
}

ResourceGroup read_resource_group(const Field& item, bool has_cohort) {
  const Field flavors = item.required("flavors");
  if (flavors->items().empty()) flavors->fail("a resource group needs a flavor");
  const Field first = flavors->items()[0];
  if (!first) flavors->fail("the first flavor is empty");

  ResourceGroup group{std::string(first.required("name").text()), {}, {}};
  first.required("resources").for_each_item([&](const Field& resource) {
    const std::string_view name = resource.required("name").text();
    group.nominal[name] = read_quantity(resource.required("nominalQuota"));
    const auto read_limit = [&](std::string_view key, ResourceList& limits) {
      const Field limit = resource[key];
      if (!limit) return;
      if (!has_cohort) limit->fail(fmt::format("'{}' needs the queue to be in a cohort", key));
      limits[name] = read_quantity(limit);
    };
    read_limit("borrowingLimit", group.borrowing_limits);
    read_limit("lendingLimit", group.lending_limits);
  });
  item["coveredResources"].for_each_item([&](const Field& covered) {
    if (group.nominal.find(covered.text()) != nullptr) return;
    covered->fail(fmt::format("the flavor {} has no quota of {}", quote_briefly(group.flavor),
                              quote_briefly(covered.text())));
  });
  return group;
}

ClusterQueue read_cluster_queue(const Field& spec, Origin origin) {
  ClusterQueue queue{std::move(origin)};
  queue.cohort = spec["cohortName"].otherwise(spec["cohort"]).text();
  spec["resourceGroups"].for_each_item([&](const Field& item) {
    queue.groups.push_back(read_resource_group(item, !queue.cohort.empty()));
  });
  if (const Field selector = spec["namespaceSelector"]) {
    Term& term = queue.namespaces.emplace(read_expressions(selector["matchExpressions"]));
    for (Requirement& r : read_equalities(selector["matchLabels"])) term.push_back(std::move(r));
  }
  queue.is_strict =
      spec["queueingStrategy"].choice({"BestEffortFIFO", "StrictFIFO"}) == "StrictFIFO";
  queue.is_held = is_held(spec);
  const Field preemption = spec["preemption"];
  queue.preempts_within = preemption["withinClusterQueue"].choice(
                              {"Never", "LowerPriority", "LowerOrNewerEqualPriority"}) != "Never";
  queue.reclaim = preemption["reclaimWithinCohort"].choice({"Never", "LowerPriority", "Any"});
  return queue;
}

ResourceFlavor read_flavor(const Field& spec) {
  return {{.selector = read_equalities(spec["nodeLabels"]),
           .tolerations = read_tolerations(spec["tolerations"])},
          read_taints(spec["nodeTaints"])};
}

}  // namespace

bool QueueObjects::add(const Object& object, const std::string& file, Warnings& warnings) {
  const Origin origin{file, object.root->line()};
  if (object.is("scheduling.volcano.sh", "Queue")) {
    volcano_queues[object.name()] = read_volcano_queue(object, origin);
    warn_of_unmodelled_in_volcano_queue(object.spec(), warnings);
  } else if (object.is(kKueue, "ClusterQueue")) {
    cluster_queues[object.name()] = read_cluster_queue(object.spec(), origin);
    warn_of_unmodelled_in_cluster_queue(object.spec(), warnings);
  } else if (object.is(kKueue, "LocalQueue")) {
    const Field spec = object.root.required("spec");
    local_queues[object.full_name()] = {origin, std::string(spec.required("clusterQueue").text()),
                                        is_held(spec)};
  } else if (object.is(kKueue, "ResourceFlavor")) {
    flavors[object.name()] = read_flavor(object.spec());
  } else if (object.is(kKueue, "Cohort")) {
    warn_of_unmodelled_in_cohort(object.spec(), warnings);
  } else if (object.is("", "Namespace")) {
    namespaces[object.name()] = object.metadata()["labels"].strings();
  } else {
    return false;
  }
  return true;
}

const ClusterQueue* QueueObjects::behind(std::string_view local_queue) const {
  const auto local = local_queues.find(local_queue);
  if (local == local_queues.end()) return nullptr;
  const auto found = cluster_queues.find(local->second.cluster_queue);
  return found == cluster_queues.end() ? nullptr : &found->second;
}

}  // namespace rq::kube
