#include "slurm/accounting.hpp"

#include <algorithm>

namespace rq::slurm {

std::size_t Accounting::add(Association association) {
  const auto [known, is_new] = index_.try_emplace(
      {association.user, association.account, association.partition}, associations.size());
  if (!is_new) return known->second;
  const Association& parent = associations[association.parent];
  association.priority = parent.priority;
  association.qos_names = parent.qos_names;
  inherited_qos_names_ += parent.qos_names.size();
  association.default_qos = parent.default_qos;
  associations.push_back(std::move(association));
  return known->second;
}

std::size_t Accounting::add_account(const std::string& name, std::size_t parent) {
  return add({.account = name, .parent = parent});
}

std::size_t Accounting::add_user(const std::string& user, std::size_t account,
                                 const std::string& partition) {
  return add({associations[account].account, user, partition, account});
}

std::size_t Accounting::add_qos(const std::string& name) {
  if (const std::optional<std::size_t> known = find_qos(name)) return *known;
  qos.push_back({name});
  return qos.size() - 1;
}

std::optional<std::size_t> Accounting::find(const std::string& user, const std::string& account,
                                            const std::string& partition) const {
  auto found = index_.find({user, account, partition});
  if (found == index_.end()) found = index_.find({user, account, ""});
  return found == index_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::size_t> Accounting::find_qos(std::string_view name) const {
  const auto found = std::ranges::find(qos, name, &Qos::name);
  if (found == qos.end()) return std::nullopt;
  return found - qos.begin();
}

}  // namespace rq::slurm
