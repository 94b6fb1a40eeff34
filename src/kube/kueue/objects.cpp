#include "kube/kueue/objects.hpp"

#include <fmt/core.h>

#include <set>

#include "base/spelling.hpp"
#include "kube/queueing/demand.hpp"
#include "kube/queueing/parents.hpp"
#include "kube/unmodelled.hpp"

namespace rq::kube::kueue {
namespace {

constexpr std::string_view kGroup = "kueue.x-k8s.io";
// Those of Kueue's schema.
constexpr std::size_t kMostGroups = 16;
constexpr std::size_t kMostFlavors = 64;
constexpr std::size_t kMostResources = 64;
constexpr std::size_t kMostLevels = 16;

Field list_of(const Field& map, std::string_view key, std::size_t most) {
  const Field list = map.required(key);
  if (list->items().empty() || list->items().size() > most) {
    list->fail(fmt::format("'{}' must have from 1 to {} items", key, most));
  }
  return list;
}

bool is_held(const Field& spec) {
  return spec["stopPolicy"].choice({"None", "Hold", "HoldAndDrain"}) != "None";
}

Terms read_terms(const Field& resource, bool has_parent) {
  const auto amount = [&](const Field& field) {
    return std::min(to_units(resource["name"].text(), read_quantity(field)).amount, kMostCounted);
  };
  const auto limit = [&](std::string_view key) {
    const Field field = resource[key];
    if (field && !has_parent) field->fail(fmt::format("'{}' needs it to be in a cohort", key));
    return field ? amount(field) : kUnbounded;
  };
  return {amount(resource.required("nominalQuota")), limit("borrowingLimit"),
          limit("lendingLimit")};
}

FlavorQuotas read_flavor_quotas(const Field& item, std::span<const std::string> covered,
                                const Cohort& owner) {
  FlavorQuotas flavor{
      {owner.origin.file, item->line()}, std::string(item.required("name").text()), {}};
  ByName<Terms> listed;
  list_of(item, "resources", kMostResources).for_each_item([&](const Field& resource) {
    const Field name = resource.required("name");
    if (std::ranges::count(covered, name.text()) == 0) {
      name->fail(fmt::format("{} is not among the coveredResources", quote_briefly(name.text())));
    }
    if (!listed.emplace(name.text(), read_terms(resource, !owner.parent.empty())).second) {
      name->fail(fmt::format("{} has a second quota", quote_briefly(name.text())));
    }
  });
  for (const std::string& name : covered) {
    if (!listed.contains(name)) {
      item->fail(fmt::format("the flavor {} has no quota of {}", quote_briefly(flavor.name),
                             quote_briefly(name)));
    }
    flavor.terms.push_back(listed[name]);
  }
  return flavor;
}

Cohort read_cohort(const Field& spec, const Field& parent, const Origin& origin) {
  Cohort cohort{origin, std::string(parent.text())};
  if (const Field weight = spec["fairSharing"]["weight"]) {
    cohort.weight = static_cast<double>(read_quantity(weight).thousandths()) / 1000;
  }
  if (!spec["resourceGroups"].has_content()) return cohort;
  std::set<std::string> resources;
  std::set<std::string> flavors;
  list_of(spec, "resourceGroups", kMostGroups).for_each_item([&](const Field& item) {
    ResourceGroup& group = cohort.groups.emplace_back();
    const std::vector<std::string> covered =
        list_of(item, "coveredResources", kMostResources).words();
    for (const std::string& name : covered) {
      if (!resources.insert(name).second) item->fail(quote_briefly(name) + " is covered twice");
      group.types.push_back(to_units(name, {}).type);
    }
    list_of(item, "flavors", kMostFlavors).for_each_item([&](const Field& flavor) {
      const std::string& name =
          group.flavors.emplace_back(read_flavor_quotas(flavor, covered, cohort)).name;
      if (!flavors.insert(name).second) {
        flavor->fail("the flavor " + quote_briefly(name) + " is listed twice");
      }
    });
    if (group.flavors.empty()) item->fail("a resource group needs a flavor");
  });
  return cohort;
}

Evicts evicts_by(std::string_view policy) {
  if (policy == "Never") return Evicts::kNever;
  if (policy == "LowerPriority") return Evicts::kLowerPriority;
  return policy == "Any" ? Evicts::kAny : Evicts::kLowerOrNewerEqualPriority;
}

void read_policies(const Field& spec, ClusterQueue& queue) {
  const Field preemption = spec["preemption"];
  queue.within_queue = evicts_by(preemption["withinClusterQueue"].choice(
      {"Never", "LowerPriority", "LowerOrNewerEqualPriority"}));
  queue.within_cohort =
      evicts_by(preemption["reclaimWithinCohort"].choice({"Never", "LowerPriority", "Any"}));
  const Field borrowing = preemption["borrowWithinCohort"];
  if (borrowing["policy"].choice({"Never", "LowerPriority"}) != "Never") {
    if (queue.within_cohort == Evicts::kNever) {
      borrowing->fail("borrowWithinCohort needs reclaimWithinCohort");
    }
    const Field threshold = borrowing["maxPriorityThreshold"];
    queue.evicts_while_borrowing = threshold ? threshold.integer() : kUnbounded;
  }
  const Field fungibility = spec["flavorFungibility"];
  queue.tries_next_before_borrowing =
      fungibility["whenCanBorrow"].choice({"MayStopSearch", "TryNextFlavor", "Borrow"}) ==
      "TryNextFlavor";
  queue.tries_next_before_preempting =
      fungibility["whenCanPreempt"].choice({"TryNextFlavor", "MayStopSearch", "Preempt"}) ==
      "TryNextFlavor";
  queue.prefers_preemption =
      fungibility["preference"].choice({"BorrowingOverPreemption", "PreemptionOverBorrowing"}) ==
      "PreemptionOverBorrowing";
}

ClusterQueue read_cluster_queue(const Field& spec, const Origin& origin) {
  ClusterQueue queue{read_cohort(spec, spec["cohortName"].otherwise(spec["cohort"]), origin)};
  if (const Field selector = spec["namespaceSelector"]) {
    queue.namespaces = Selector::read(selector).term;
  }
  queue.is_strict =
      spec["queueingStrategy"].choice({"BestEffortFIFO", "StrictFIFO"}) == "StrictFIFO";
  queue.is_held = is_held(spec);
  read_policies(spec, queue);
  doubt_unmodelled(
      spec["admissionChecks"].otherwise(spec["admissionChecksStrategy"]["admissionChecks"]),
      "an admission check", queue.doubts);
  doubt_unmodelled(spec["concurrentAdmissionPolicy"], "concurrentAdmissionPolicy", queue.doubts);
  if (spec["admissionScope"]["admissionMode"].text() != "NoAdmissionFairSharing") {
    doubt_unmodelled(spec["admissionScope"], "admissionScope", queue.doubts);
  }
  queue.key = key_of(spec);
  return queue;
}

ResourceFlavor read_flavor(const Field& spec, const Origin& origin) {
  return {origin,
          spec["nodeLabels"].strings(),
          {.selector = read_equalities(spec["nodeLabels"]),
           .tolerations = read_tolerations(spec["tolerations"])},
          read_taints(spec["nodeTaints"]),
          std::string(spec["topologyName"].text())};
}

std::vector<std::string> read_levels(const Field& spec) {
  std::vector<std::string> labels;
  list_of(spec, "levels", kMostLevels).for_each_item([&](const Field& level) {
    labels.emplace_back(level.required("nodeLabel").text());
  });
  return labels;
}

/// Pods that have ended have given their part back.
void add_usage(const Field& set, const Field& status, AdmittedWorkload& workload) {
  const Amount pods = std::max<Amount>(set["count"].count(1), 1);
  Amount left = pods;
  status["reclaimablePods"].for_each_item([&](const Field& ended) {
    if (ended["name"].text() == set["name"].text()) {
      left = std::max<Amount>(pods - ended["count"].count(0), 0);
    }
  });
  for (Units& units : to_units(ResourceList::read(set["resourceUsage"]))) {
    if (left < pods) units.amount = units.amount / pods * left;
    workload.usage.push_back(
        {std::string(set["flavors"][resource_name(units.type)].text()), std::move(units)});
  }
}

std::optional<AdmittedWorkload> read_admitted(const Object& object) {
  const Field status = object.root["status"];
  const Field admission = status["admission"];
  if (!admission || condition_of(status, "Finished")["status"].text() == "True") {
    return std::nullopt;
  }
  const Field priority = object.spec()["priority"];
  AdmittedWorkload workload{
      std::string(admission.required("clusterQueue").text()), priority ? priority.integer() : 0,
      std::string(condition_of(status, "QuotaReserved")["lastTransitionTime"].text()),
      owner_of(object.metadata())};
  admission["podSetAssignments"].for_each_item(
      [&](const Field& set) { add_usage(set, status, workload); });
  return workload;
}

Configuration read_configuration(const Field& root) {
  using Strategy = Configuration::Strategy;
  Configuration configuration;
  // In v1beta1 each has a switch. Since then it is on by being there.
  const bool has_switches = root["apiVersion"].text().ends_with("v1beta1");
  const auto is_on = [&](const Field& part) {
    return has_switches ? part["enable"].is_true() : static_cast<bool>(part);
  };
  if (const Field fair = root["fairSharing"]; is_on(fair)) {
    fair["preemptionStrategies"].for_each_item([&](const Field& name) {
      const bool is_initial = name.choice({"LessThanOrEqualToFinalShare",
                                           "LessThanInitialShare"}) == "LessThanInitialShare";
      configuration.strategies.push_back(is_initial ? Strategy::kInitialShare
                                                    : Strategy::kFinalShare);
    });
    if (configuration.strategies.empty()) {
      configuration.strategies = {Strategy::kFinalShare, Strategy::kInitialShare};
    }
  }
  const Field resources = root["resources"];
  configuration.excluded = resources["excludeResourcePrefixes"].words();
  configuration.ignores_undeclared =
      resources["quotaCheckStrategy"].choice({"BlockUndeclared", "IgnoreUndeclared"}) ==
      "IgnoreUndeclared";
  for (const std::string_view key : {"transformations", "deviceClassMappings"}) {
    doubt_unmodelled(resources[key], key, configuration.doubts);
  }
  if (const Field wait = root["waitForPodsReady"]; is_on(wait)) {
    wait.warn(configuration.doubts, "waitForPodsReady is not modelled");
  }
  return configuration;
}

template <class T>
std::vector<std::string_view> names_in(const ByName<T>& objects) {
  std::vector<std::string_view> names;
  for (const auto& named : objects) names.push_back(named.first);
  return names;
}

template <class T>
void check_given(const ByName<T>& objects, std::string_view kind, const std::string& name,
                 const Origin& origin) {
  if (objects.contains(name)) return;
  origin.fail(fmt::format("the {} {} was not given{}", kind, quote_briefly(name),
                          did_you_mean(name, names_in(objects))));
}

}  // namespace

bool Objects::add(const Object& object, const Origin& origin) {
  const Field spec = object.spec();
  if (object.is("config.kueue.x-k8s.io", "Configuration")) {
    configuration = read_configuration(object.root);
  } else if (const auto inner = file_in(object, "controller_manager_config.yaml", origin)) {
    const Field root = root_of(*inner);
    if (group_of(root["apiVersion"].text()) != "config.kueue.x-k8s.io") return false;
    configuration = read_configuration(root);
  } else if (object.is(kGroup, "ClusterQueue")) {
    cluster_queues[object.name()] = read_cluster_queue(spec, origin);
  } else if (object.is(kGroup, "Cohort")) {
    cohorts[object.name()] =
        read_cohort(spec, spec["parentName"].otherwise(spec["parent"]), origin);
  } else if (object.is(kGroup, "LocalQueue")) {
    local_queues[object.full_name()] = {
        origin, std::string(object.root.required("spec").required("clusterQueue").text()),
        is_held(spec)};
  } else if (object.is(kGroup, "ResourceFlavor")) {
    flavors[object.name()] = read_flavor(spec, origin);
  } else if (object.is(kGroup, "Topology")) {
    topologies[object.name()] = read_levels(object.root.required("spec"));
  } else if (object.is(kGroup, "Workload")) {
    workloads.erase(object.full_name());
    if (auto admitted = read_admitted(object)) workloads[object.full_name()] = std::move(*admitted);
  } else {
    return false;
  }
  return true;
}

void Objects::fill_from(const Objects& other) {
  const auto fill = [](auto& own, const auto& more) { own.insert(more.begin(), more.end()); };
  fill(cluster_queues, other.cluster_queues);
  fill(cohorts, other.cohorts);
  fill(flavors, other.flavors);
  fill(topologies, other.topologies);
  fill(local_queues, other.local_queues);
  fill(workloads, other.workloads);
  if (!configuration) configuration = other.configuration;
}

void Objects::check() const {
  check_parents(cohorts, "Cohort");
  const auto check_flavors = [&](const Cohort& owner) {
    for (const ResourceGroup& group : owner.groups) {
      for (const FlavorQuotas& quotas : group.flavors) {
        check_given(flavors, "ResourceFlavor", quotas.name, quotas.origin);
        const ResourceFlavor& flavor = flavors.at(quotas.name);
        if (!flavor.topology.empty()) {
          check_given(topologies, "Topology", flavor.topology, flavor.origin);
        }
      }
    }
  };
  for (const auto& named : cohorts) check_flavors(named.second);
  for (const auto& named : cluster_queues) check_flavors(named.second);
}

const ClusterQueue* Objects::behind(std::string_view local_queue) const {
  const LocalQueue* const local = find_named(local_queues, local_queue);
  return local == nullptr ? nullptr : find_named(cluster_queues, local->cluster_queue);
}

std::pair<std::size_t, std::size_t> Objects::count_topologies(const ClusterQueue& queue) const {
  std::pair<std::size_t, std::size_t> counts;
  for (const ResourceGroup& group : queue.groups) {
    for (const FlavorQuotas& quotas : group.flavors) {
      const ResourceFlavor* const flavor = find_named(flavors, quotas.name);
      counts.first += flavor != nullptr && !flavor->topology.empty() ? 1 : 0;
      ++counts.second;
    }
  }
  return counts;
}

}  // namespace rq::kube::kueue
