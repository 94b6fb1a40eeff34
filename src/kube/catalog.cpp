#include "kube/catalog.hpp"
#include "kube/object_json.hpp"

#include <fmt/core.h>
#include "base/spelling.hpp"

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

bool Catalog::add(const Object& object, const std::string& file) {
  if (object.is("", "Namespace")) {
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
    const Origin origin{file, object.root->line()};
    return classes.add(object) || storage.add(object) || devices.add(object) ||
           kueue.add(object, origin) || volcano.add(object, origin);
  }
  return true;
}

bool Catalog::add_listed(const Object& object, const std::string& file) {
  if (!add(object, file) && !volcano.add_pod_group(object)) return false;
  listed.emplace(object.kind);
  given.push_back(std::make_shared<Given>(Given{{file, object.root->line()}, json_of(object)}));
  return true;
}

std::string Catalog::remedy(std::string_view kind) const {
  return fmt::format("{}`kubectl get {} -A -o json` prints them for --objects",
                     forbidden.contains(kind) ? "the API server would not list them, and " : "",
                     plural_of(lower_case(kind)));
}

void Catalog::add_file(const Input& input, Warnings& warnings) {
  const Document document = Document::parse(input);
  Catalog larger = *this;
  bool found_any = false;
  for (const Object& object : objects_in(document)) {
    found_any |= larger.add_listed(object, input.name);
  }
  if (!found_any) {
    warnings.push_back(Error::located(
        input.name, 0, "it holds no class, queue or other object that bears on pods"));
  }
  *this = std::move(larger);
}

}  // namespace rq::kube
