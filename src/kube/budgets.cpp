#include "kube/budgets.hpp"

namespace rq::kube {
namespace {

Amount spare_of(const DisruptionBudget& budget, const std::string& name_space, PodIndex& index) {
  Amount expected = 0;
  Amount healthy = 0;
  index.for_each_group(name_space, budget.pods.required(), [&](const PodIndex::Group& group) {
    if (group.pod->is_terminating || !budget.pods.matches(group.pod->labels)) return;
    expected += group.count;
    if (group.pod->is_ready) healthy += group.count;
  });
  if (budget.max_unavailable) {
    return healthy - std::max<Amount>(expected - budget.max_unavailable->of(expected), 0);
  }
  return healthy - (budget.min_available ? budget.min_available->of(expected) : 0);
}

}  // namespace

Budgets::Budgets(const Catalog& catalog, PodIndex& index) {
  for (const auto& [name_space, budgets] : catalog.budgets) {
    for (const auto& [name, budget] : budgets) {
      accounts_.push_back({(name_space + '/').append(name), &budget,
                           budget.spare ? *budget.spare : spare_of(budget, name_space, index)});
      by_namespace_[name_space].add(budget.pods.required(), accounts_.size() - 1);
    }
  }
}

const std::vector<const Budgets::Account*>& Budgets::covering(const Pod& pod) {
  const auto [known, is_new] = covering_.try_emplace(&pod);
  if (const auto* const accounts = is_new ? find_named(by_namespace_, pod.name_space) : nullptr) {
    std::vector<const Account*>& found = known->second;
    accounts->for_each_candidate(pod.labels, [&](std::size_t i) {
      if (accounts_[i].budget->pods.matches(pod.labels)) found.push_back(&accounts_[i]);
    });
  }
  return known->second;
}

std::vector<const Budgets::Account*> Budgets::protecting(const Pod& pod) {
  std::vector<const Account*> accounts = covering(pod);
  std::erase_if(accounts,
                [&](auto* a) { return a->budget->pods.term->empty() || pod.labels.empty(); });
  return accounts;
}

}  // namespace rq::kube
