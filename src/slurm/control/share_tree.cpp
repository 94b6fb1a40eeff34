#include "slurm/control/share_tree.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace rq::slurm {

void ShareTree::add(const Association& association) {
  const std::size_t i = members_.size();
  const std::size_t parent = association.parent;
  const std::size_t above =
      parent == Accounting::kRoot || members_[parent].shares ? parent : members_[parent].above;
  const bool is_user = !association.user.empty();
  parents_.push_back(parent);
  members_.push_back({association.shares, is_user, above});
  if (i == Accounting::kRoot) return;
  members_[above].shares_below += static_cast<double>(association.shares.value_or(0));
  if (association.shares || is_user) members_[above].below.push_back(i);
  if (!is_user) return;
  for (std::size_t at = i; at != Accounting::kRoot; at = members_[at].above) ++members_[at].users;
  ++members_[Accounting::kRoot].users;
}

void ShareTree::set_usage(const std::vector<double>& usage) {
  usage_ = usage;
  for (std::size_t i = usage_.size() - 1; i > 0; --i) usage_[parents_[i]] += usage_[i];
  const double users = members_[Accounting::kRoot].users;
  order_.assign(1, Level{0, false, Accounting::kRoot});
  groups_.assign(1, Group{0, 1, users, users, false});
}

double ShareTree::share_of(std::size_t i) const {
  const auto shares = static_cast<double>(members_[i].shares.value_or(0));
  return shares > 0 ? shares / members_[members_[i].above].shares_below : 0;
}

double ShareTree::level_fs(std::size_t i) const {
  const Member& member = members_[i];
  if (member.shares == 0) return 0;
  if (!member.shares || usage_[i] == 0) return std::numeric_limits<double>::infinity();
  return share_of(i) * usage_[member.above] / usage_[i];
}

/// Those that tie share a rank, and users go before the accounts that they tie with.
void ShareTree::rank_below(std::size_t account) {
  if (account != Accounting::kRoot) rank_below(members_[account].above);
  Group walk = groups_[members_[account].group];
  if (walk.is_ranked) return;
  groups_[members_[account].group].is_ranked = true;

  const std::size_t first = order_.size();
  for (std::size_t at = walk.begin; at < walk.end; ++at) {
    for (const std::size_t i : members_[order_[at].member].below) {
      order_.push_back({level_fs(i), members_[i].is_user, i});
    }
  }
  std::sort(order_.begin() + static_cast<std::ptrdiff_t>(first), order_.end(),
            [](const Level& a, const Level& b) {
              return a.level_fs != b.level_fs ? a.level_fs > b.level_fs : a.is_user && !b.is_user;
            });
  for (std::size_t at = first; at < order_.size(); ++at) {
    Member& member = members_[order_[at].member];
    const bool is_tied =
        at == first ? walk.is_tied_with_user : order_[at - 1].level_fs == order_[at].level_fs;
    if (member.is_user) {
      if (!is_tied) walk.rank = walk.unranked;
      member.rank = walk.rank;
    } else {
      const bool joins_group = at != first && is_tied && !order_[at - 1].is_user;
      if (!joins_group) groups_.push_back({at, at, walk.unranked, walk.rank, is_tied});
      ++groups_.back().end;
      member.group = groups_.size() - 1;
    }
    walk.unranked -= member.users;
  }
}

double ShareTree::fair_tree(std::size_t i) {
  if (!members_[i].is_user) return 0;
  rank_below(members_[i].above);
  return members_[i].rank / members_[Accounting::kRoot].users;
}

std::pair<double, double> ShareTree::shares_and_effective_usage(std::size_t i) const {
  const std::size_t above = members_[i].above;
  const double part = members_[i].shares ? share_of(i) : 1;
  const double own = usage_[0] > 0 ? usage_[i] / usage_[0] : 0;
  if (above == Accounting::kRoot) return {part, own};
  const auto [shares, effective] = shares_and_effective_usage(above);
  return {shares * part, own + (effective - own) * part};
}

double ShareTree::classic(std::size_t i, double dampening) const {
  if (i == Accounting::kRoot) return 0;
  const auto [shares, effective] = shares_and_effective_usage(i);
  return shares > 0 ? std::exp2(-effective / shares / dampening) : 0;
}

}  // namespace rq::slurm
