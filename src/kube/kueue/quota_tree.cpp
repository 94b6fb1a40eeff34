#include "kube/kueue/quota_tree.hpp"

#include <limits>

#include "kube/queueing/demand.hpp"

namespace rq::kube::kueue {

void add_use(std::vector<Use>& uses, Use more) {
  if (more.amount == 0) return;
  const auto known = std::ranges::find(uses, more.balance, &Use::balance);
  if (known == uses.end()) {
    return uses.push_back({more.balance, std::min(more.amount, 2 * kMostCounted)});
  }
  known->amount = std::min(saturating_add(known->amount, more.amount), 2 * kMostCounted);
}

QuotaTree::QuotaTree(const Objects& objects)
    : objects_(objects), configuration_(objects.configuration.value_or(Configuration())) {
  for (const auto& named : objects.cohorts) add_cohort(named.first);
  for (const auto& [name, queue] : objects.cluster_queues) {
    const AccountId id = queues_[name] = add_member(name, queue);
    members_[id].queue = &queue;
  }
  for (auto id = static_cast<AccountId>(members_.size()); id-- > 0;) {
    Member& member = members_[id];
    if (const AccountId parent = accounts_.parent(id); parent != kNoAccount) {
      members_[parent].height = std::max(members_[parent].height, member.height + 1);
    }
    if (member.queue != nullptr) continue;
    member.lendable.resize(types_.size());
    for (const BalanceId of_root : accounts_.balances(member.root)) {
      const ResourceId resource = accounts_.resource(of_root);
      member.lendable[type_of_[resource]] +=
          static_cast<double>(accounts_.potential(accounts_.nearest(id, resource)));
    }
  }
}

/// One that is only named has no terms of its own.
AccountId QuotaTree::add_cohort(const std::string& name) {
  if (name.empty()) return kNoAccount;
  if (const AccountId* const known = find_named(cohorts_, name)) return *known;
  const Cohort* const declared = find_named(objects_.cohorts, name);
  return cohorts_[name] = add_member(name, declared != nullptr ? *declared : Cohort());
}

AccountId QuotaTree::add_member(const std::string& name, const Cohort& terms) {
  const AccountId parent = add_cohort(terms.parent);
  const AccountId id = accounts_.add_account(name, parent);
  members_.push_back({.weight = terms.weight, .root = parent == kNoAccount ? id : root(parent)});
  for (const ResourceGroup& group : terms.groups) {
    for (const FlavorQuotas& flavor : group.flavors) {
      for (std::size_t i = 0; i < group.types.size(); ++i) {
        const std::string& type = group.types[i];
        const auto [resource, is_new] =
            resources_.try_emplace({flavor.name, type}, resources_.size());
        if (is_new) {
          flavor_of_.push_back(flavor.name);
          type_of_.push_back(std::ranges::find(types_, type) - types_.begin());
          if (type_of_.back() == types_.size()) types_.push_back(type);
        }
        accounts_.set_terms(id, resource->second, flavor.terms[i]);
      }
    }
  }
  return id;
}

AccountId QuotaTree::queue_named(std::string_view name) const {
  const AccountId* const id = find_named(queues_, name);
  return id == nullptr ? kNoAccount : *id;
}

BalanceId QuotaTree::balance(AccountId id, const std::string& flavor,
                             const std::string& type) const {
  const auto resource = resources_.find({flavor, type});
  return resource == resources_.end() ? kNoBalance : accounts_.find(id, resource->second);
}

void QuotaTree::charge(std::span<const Use> uses, int sign) {
  for (const Use& use : uses) accounts_.charge(use.balance, sign * use.amount);
  if (uses.empty()) return;
  for (AccountId at = accounts_.account(uses.front().balance); at != kNoAccount;
       at = accounts_.parent(at)) {
    members_[at].share.reset();
    members_[at].borrows.reset();
  }
}

void QuotaTree::admit(const Holder& holder) {
  charge(holder.uses, 1);
  members_[holder.queue].holders.insert(&holder);
}

void QuotaTree::release(const Holder& holder) {
  charge(holder.uses, -1);
  members_[holder.queue].holders.erase(&holder);
}

bool QuotaTree::is_available(std::span<const Use> uses) const {
  return std::ranges::all_of(
      uses, [&](Use use) { return use.amount <= accounts_.available(use.balance); });
}

bool QuotaTree::borrows(AccountId id, std::span<const ResourceId> resources) const {
  return borrows(id) && std::ranges::any_of(resources, [&](ResourceId resource) {
           const BalanceId own = accounts_.find(id, resource);
           return own != kNoBalance && would_borrow({own, 0});
         });
}

bool QuotaTree::borrows(AccountId id) const {
  std::optional<bool>& known = members_[id].borrows;
  const auto is_beyond = [&](BalanceId own) { return would_borrow({own, 0}); };
  if (!known) known = std::ranges::any_of(accounts_.balances(id), is_beyond);
  return *known;
}

Use QuotaTree::passed_up(Use use) const {
  const Amount idle =
      std::max<Amount>(accounts_.kept(use.balance) - accounts_.used(use.balance), 0);
  return {accounts_.above(use.balance), std::max<Amount>(use.amount - idle, 0)};
}

BalanceId QuotaTree::cover_of(Use use) const {
  while (accounts_.above(use.balance) != kNoBalance && would_borrow(use)) use = passed_up(use);
  return use.balance;
}

Share QuotaTree::share(AccountId id) const {
  std::optional<Share>& known = members_[id].share;
  if (!known) known = work_out_share(id);
  return *known;
}

Share QuotaTree::work_out_share(AccountId id) const {
  const AccountId parent = accounts_.parent(id);
  if (parent == kNoAccount) return {};
  borrowed_.assign(types_.size(), 0);
  double most = 0;
  for (const BalanceId own : accounts_.balances(id)) {
    const Amount beyond = accounts_.used(own) - accounts_.quota(own);
    const std::size_t type = type_of_[accounts_.resource(own)];
    const double lendable = members_[parent].lendable[type];
    if (beyond <= 0 || lendable <= 0) continue;
    borrowed_[type] += static_cast<double>(beyond);
    // In thousandths, so that ties fall as they do in Kueue.
    most = std::max(most, borrowed_[type] * 1000 / lendable);
  }
  const double weight = members_[id].weight;
  return weight == 0 ? Share{most > 0, most} : Share{false, most / weight};
}

Statement QuotaTree::statement() const {
  const auto describe = [&](ResourceId resource) {
    const std::string& type = types_[type_of_[resource]];
    return QuotaLine{flavor_of_[resource], std::string(resource_name(type)),
                     std::string(unit_of(type))};
  };
  return statement_of(accounts_, kAlways, describe, [&](AccountId id, AccountStatement& account) {
    const Share own = share(id);
    account.is_queue = queue(id) != nullptr;
    account.share = own.is_weightless ? std::numeric_limits<double>::infinity() : own.value / 1000;
  });
}

}  // namespace rq::kube::kueue
