#include "sched/quota/statement.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace rq {
namespace {

/// What each balance lends. Those above it must have been asked first.
class Loans {
 public:
  Loans(const AccountTree& tree, Window instant) : tree_(tree), instant_(instant) {}

  Amount borrowed(BalanceId id) const {
    return std::max<Amount>(tree_.used(id, instant_) - tree_.quota(id), 0);
  }

  Amount lent(BalanceId id) {
    const BalanceId above = tree_.above(id);
    const double part = above == kNoBalance ? 0 : drawn_part_.at(above);
    const Amount lent = part >= 1 ? idle(id) : std::llround(part * static_cast<double>(idle(id)));
    double drawn = static_cast<double>(lent) - static_cast<double>(borrowed(id));
    auto on_offer = static_cast<double>(tree_.terms(id).nominal);
    for (const AccountId child : tree_.children(tree_.account(id))) {
      const BalanceId below = tree_.find(child, tree_.resource(id));
      if (below == kNoBalance) continue;
      drawn += static_cast<double>(borrowed(below));
      on_offer += static_cast<double>(idle(below));
    }
    drawn_part_[id] = on_offer > 0 ? std::max(drawn, 0.0) / on_offer : 0;
    return lent;
  }

 private:
  Amount idle(BalanceId id) const {
    return std::max<Amount>(tree_.quota(id) - std::max(tree_.used(id, instant_), tree_.kept(id)),
                            0);
  }

  const AccountTree& tree_;
  Window instant_;
  /// Of what is idle directly below a balance.
  std::map<BalanceId, double> drawn_part_;
};

}  // namespace

Statement statement_of(const AccountTree& tree, Window instant,
                       const std::function<QuotaLine(ResourceId)>& describe,
                       const std::function<void(AccountId, AccountStatement&)>& amend) {
  Statement statement;
  Loans loans(tree, instant);
  const std::function<void(AccountId, int)> add = [&](AccountId id, int depth) {
    AccountStatement account{tree.name(id), tree.children(id).empty(), depth};
    for (const BalanceId balance : tree.balances(id)) {
      QuotaLine& line = account.lines.emplace_back(describe(tree.resource(balance)));
      line.nominal = tree.quota(balance);
      line.used = tree.used(balance, instant);
      line.borrowed = loans.borrowed(balance);
      line.lent = loans.lent(balance);
      line.most = tree.potential(balance);
      const Amount pool = depth == 0 ? 0 : tree.potential(tree.above(balance));
      if (pool == 0) continue;
      account.share =
          std::max(account.share, static_cast<double>(line.borrowed) / static_cast<double>(pool));
    }
    if (amend) amend(id, account);
    statement.push_back(std::move(account));
    for (const AccountId child : tree.children(id)) add(child, depth + 1);
  };
  for (AccountId id = 0; id < tree.size(); ++id) {
    if (tree.parent(id) == kNoAccount) add(id, 0);
  }
  return statement;
}

}  // namespace rq
