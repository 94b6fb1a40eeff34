#include "kube/catalog.hpp"
#include "kube/object_json.hpp"

#include <fmt/core.h>
#include "base/spelling.hpp"
#include "kube/unmodelled.hpp"

namespace rq::kube {
namespace {

constexpr std::int64_t kHighestUserPriority = 1'000'000'000;
constexpr std::pair<std::string_view, std::int64_t> kBuiltIn[] = {
    {"system-cluster-critical", 2'000'000'000}, {"system-node-critical", 2'000'001'000}};

Standing read_standing(const Object& object) {
  const Field value = object.root.required("value");
  if (object.kind == "PriorityClass" && value.integer() > kHighestUserPriority &&
      !object.name().starts_with("system-")) {
    value->fail_expecting(fmt::format("at most {}", kHighestUserPriority));
  }
  return {std::to_string(value.integer()), allows_preemption(object.root)};
}

RuntimeClass read_runtime_class(const Field& root) {
  return {ResourceList::read(root["overhead"]["podFixed"]),
          {.selector = read_equalities(root["scheduling"]["nodeSelector"]),
           .tolerations = read_tolerations(root["scheduling"]["tolerations"])}};
}

template <class Class>
const Class* look_up(const ByName<Class>& classes, std::string_view kind, const Field& name,
                     std::string_view loss, Warnings& warnings) {
  if (const auto found = classes.find(name.text()); found != classes.end()) return &found->second;
  if (classes.empty()) {
    name.warn(warnings, fmt::format("the {} {} was not given with --objects, so {} unknown", kind,
                                    quote_briefly(name.text()), loss));
    return nullptr;
  }
  std::vector<std::string_view> known;
  for (const auto& named : classes) known.push_back(named.first);
  name->fail(unknown_choice(kind, name.text(), known));
}

/// A name that we cannot resolve may still be that of a class in a queue file.
Standing standing_of(const ByName<Standing>& classes, std::string_view kind, const Field& name,
                     Warnings& warnings) {
  const Standing* const found = look_up(classes, kind, name, "its value is", warnings);
  return found != nullptr ? *found : Standing{std::string(name.text())};
}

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
    queue.namespaces = Selector::read(selector).term;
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

bool allows_preemption(const Field& map) {
  return map["preemptionPolicy"].choice({"PreemptLowerPriority", "Never"}) != "Never";
}

bool Classes::add(const Object& object) {
  if (object.is("scheduling.k8s.io", "PriorityClass")) {
    const Standing& added = priorities_[object.name()] = read_standing(object);
    // Of several defaults, admission takes the lowest.
    if (object.root["globalDefault"].is_true() &&
        (default_.priority.empty() || std::stoll(added.priority) < std::stoll(default_.priority))) {
      default_ = added;
      default_name_ = object.name();
    }
  } else if (object.is("kueue.x-k8s.io", "WorkloadPriorityClass")) {
    workload_priorities_[object.name()] = read_standing(object);
  } else if (object.is("node.k8s.io", "RuntimeClass")) {
    runtimes_[object.name()] = read_runtime_class(object.root);
  } else {
    return false;
  }
  return true;
}

Standing Classes::priority_class(const Field& name, Warnings& warnings) const {
  for (const auto& [built_in, value] : kBuiltIn) {
    if (name.text() == built_in) return {std::to_string(value)};
  }
  return standing_of(priorities_, "PriorityClass", name, warnings);
}

Standing Classes::workload_priority_class(const Field& name, Warnings& warnings) const {
  return standing_of(workload_priorities_, "WorkloadPriorityClass", name, warnings);
}

const RuntimeClass* Classes::runtime_class(const Field& pod_spec, Warnings& doubts) const {
  const Field name = pod_spec["runtimeClassName"];
  // A pod that has its overhead has been through admission, and has the rest of its class too.
  if (name.text().empty() || (pod_spec["overhead"] && !runtimes_.contains(name.text()))) {
    return nullptr;
  }
  return look_up(runtimes_, "RuntimeClass", name,
                 "its overhead and node selector (`kubectl get runtimeclasses -o json`) are",
                 doubts);
}

ByName<std::int64_t> Classes::priorities() const {
  ByName<std::int64_t> values;
  for (const auto& [name, value] : kBuiltIn) values.emplace(name, value);
  for (const ByName<Standing>* classes : {&priorities_, &workload_priorities_}) {
    for (const auto& [name, standing] : *classes) values[name] = std::stoll(standing.priority);
  }
  return values;
}

bool Catalog::add(const Object& object, const std::string& file, Warnings& warnings) {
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
  } else if (object.is("", "LimitRange")) {
    limit_ranges[object.name_space()][object.name()] = LimitRange::read(object.spec());
  } else if (object.is("", "ResourceQuota")) {
    quotas[object.name_space()][object.name()] = ResourceQuota::read(object);
  } else if (object.is("policy", "PodDisruptionBudget")) {
    budgets[object.name_space()][object.name()] = DisruptionBudget::read(object);
  } else if (object.group == "trainer.kubeflow.org" && object.kind.ends_with("TrainingRuntime")) {
    training_runtimes[object.kind == "TrainingRuntime" ? object.full_name() : object.name()] =
        patched(object.root.required("spec"), {}, file);
  } else {
    return classes.add(object) || storage.add(object) || devices.add(object);
  }
  return true;
}

bool Catalog::add_listed(const Object& object, const std::string& file, Warnings& warnings) {
  if (add(object, file, warnings)) {
    listed.emplace(object.kind);
    given.push_back(std::make_shared<Given>(Given{{file, object.root->line()}, json_of(object)}));
    return true;
  }
  warn_if_it_limits_pods(object, warnings);
  return false;
}

std::string Catalog::remedy(std::string_view kind) const {
  return fmt::format("{}`kubectl get {} -A -o json` prints them for --objects",
                     forbidden.contains(kind) ? "the API server would not list them, and " : "",
                     plural_of(lower_case(kind)));
}

const ClusterQueue* Catalog::behind(std::string_view local_queue) const {
  const auto local = local_queues.find(local_queue);
  if (local == local_queues.end()) return nullptr;
  const auto found = cluster_queues.find(local->second.cluster_queue);
  return found == cluster_queues.end() ? nullptr : &found->second;
}

void Catalog::add_file(const Input& input, Warnings& warnings) {
  const Document document = Document::parse(input);
  Catalog larger = *this;
  bool found_any = false;
  for (const Object& object : objects_in(document)) {
    found_any |= larger.add_listed(object, input.name, warnings);
  }
  if (!found_any) {
    warnings.push_back(Error::located(
        input.name, 0, "it holds no class, queue or other object that bears on pods"));
  }
  *this = std::move(larger);
}

}  // namespace rq::kube
