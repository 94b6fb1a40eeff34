#include "kube/budgets.hpp"

namespace rq::kube {
namespace {

Amount spare_of(const DisruptionBudget& budget, const PodIndex::Groups& groups) {
  Amount expected = 0;
  Amount healthy = 0;
  for (const auto& [pod, group] : groups) {
    if (pod->is_terminating || !budget.pods.matches(pod->labels)) continue;
    expected += group.count;
    if (pod->is_ready) healthy += group.count;
  }
  if (budget.max_unavailable) {
    return healthy - std::max<Amount>(expected - budget.max_unavailable->of(expected), 0);
  }
  return healthy - (budget.min_available ? budget.min_available->of(expected) : 0);
}

}  // namespace

Budgets::Budgets(const Catalog& catalog, PodIndex& index) {
  for (const auto& [name_space, budgets] : catalog.budgets) {
    for (const auto& [name, budget] : budgets) {
      accounts_[name_space].push_back(
          {(name_space + '/').append(name), &budget,
           budget.spare ? *budget.spare : spare_of(budget, index.groups_in(name_space))});
    }
  }
}

const std::vector<const Budgets::Account*>& Budgets::covering(const Pod& pod) {
  const auto [known, is_new] = covering_.try_emplace(&pod);
  if (const auto* const accounts = is_new ? find_named(accounts_, pod.name_space) : nullptr) {
    for (const Account& account : *accounts) {
      if (account.budget->pods.matches(pod.labels)) known->second.push_back(&account);
    }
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
