#include "kube/catalog.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"
#include "kube/object_json.hpp"
#include "kube/patch.hpp"

namespace rq::kube {

bool Catalog::add(const Object& object, const std::string& file) {
  if (object.is("", "Namespace")) {
    namespaces[object.name()] = object.metadata()["labels"].strings();
  } else if (object.is("", "LimitRange")) {
    limit_ranges[object.name_space()][object.name()] = LimitRange::read(object.spec());
  } else if (object.is("", "ResourceQuota")) {
    quotas[object.name_space()][object.name()] = ResourceQuota::read(object);
  } else if (object.is("policy", "PodDisruptionBudget")) {
    budgets[object.name_space()][object.name()] = DisruptionBudget::read(object);
  } else if (object.is("trainer.kubeflow.org", "TrainingRuntime") ||
             object.is("trainer.kubeflow.org", "ClusterTrainingRuntime")) {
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

std::string Catalog::may_bear(std::string_view kind) const {
  return fmt::format("a {} may bear on it; {}", kind, remedy(kind));
}

std::string Catalog::not_loaded(std::string_view kind, std::string_view name) const {
  return fmt::format("the {} {} was not loaded; {}", kind, quote_briefly(name), remedy(kind));
}

void Catalog::add_file(const Document& document, Warnings& warnings) {
  Catalog larger = *this;
  bool found_any = false;
  for (const Object& object : objects_in(document)) {
    found_any |= larger.add_listed(object, document.name());
  }
  if (!found_any) {
    warnings.push_back(Error::located(
        document.name(), 0, "it holds no class, queue or other object that bears on pods"));
  }
  *this = std::move(larger);
}

}  // namespace rq::kube
