#include "kube/classes.hpp"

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

ByName<std::int64_t> values_of(const ByName<Standing>& classes) {
  ByName<std::int64_t> values;
  for (const auto& [name, standing] : classes) values[name] = std::stoll(standing.priority);
  return values;
}

}  // namespace

bool allows_preemption(const Field& map) {
  return map["preemptionPolicy"].choice({"PreemptLowerPriority", "Never"}) != "Never";
}

bool Classes::add(const Object& object) {
  if (object.is("scheduling.k8s.io", "PriorityClass")) {
    const std::string name = object.name();
    if (const Standing* const earlier = find_named(priorities_, name)) {
      defaults_.erase({std::stoll(earlier->priority), name});
    }
    const Standing& added = priorities_[name] = read_standing(object);
    if (object.root["globalDefault"].is_true()) defaults_.emplace(std::stoll(added.priority), name);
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
  ByName<std::int64_t> values = values_of(priorities_);
  for (const auto& [name, value] : kBuiltIn) values.emplace(name, value);
  return values;
}

ByName<std::int64_t> Classes::workload_priorities() const {
  return values_of(workload_priorities_);
}

}  // namespace rq::kube
