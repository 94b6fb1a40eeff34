#include "live/live_objects.hpp"

#include <utility>

#include "base/split.hpp"

namespace rq::service {

bool LiveObjects::update_namespace(const kube::Object& object) {
  const Properties labels = object.metadata()["labels"].strings();
  if (std::exchange(latest_.namespaces[object.name()], labels) == labels) return false;
  shared_.reset();
  return true;
}

void LiveObjects::set_namespaces_known(bool are_known) {
  if (are_known) {
    latest_.listed.emplace("Namespace");
  } else {
    latest_.listed.erase("Namespace");
  }
  shared_.reset();
}

const kube::CatalogPtr& LiveObjects::catalog() {
  if (!shared_) shared_ = std::make_shared<const kube::Catalog>(latest_);
  return shared_;
}

void LiveObjects::update_budget(const kube::Object& object) {
  kube::DisruptionBudget budget = kube::DisruptionBudget::read(object);
  // As in kube-scheduler, one that its controller has yet to count lets no pod go.
  budget.spare = budget.spare.value_or(0);
  latest_.budgets[object.name_space()][object.name()] = std::move(budget);
}

void LiveObjects::remove_budget(const kube::Object& object) {
  latest_.budgets[object.name_space()].erase(object.name());
}

void LiveObjects::spend_budget(std::string_view name) {
  const std::string name_space(take_until(name, '/'));
  kube::ByName<kube::DisruptionBudget>& budgets = latest_.budgets[name_space];
  if (const auto found = budgets.find(name); found != budgets.end()) {
    found->second.spare = found->second.spare.value_or(0) - 1;
  }
}

}  // namespace rq::service
