// Random trees of accounts against sums that are worked out anew for each second.
#include "sched/quota/account_tree.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace rq {
namespace {

struct LiteralAccounts {
  struct Hold {
    AccountId account;
    Amount amount;
    Window window;
  };
  std::vector<AccountId> parents;
  std::vector<Terms> terms;
  std::vector<Hold> holds;

  Amount quota(AccountId a) const {
    Amount sum = terms[a].nominal;
    for (AccountId c = 0; c < parents.size(); ++c) sum += parents[c] == a ? quota(c) - kept(c) : 0;
    return sum;
  }
  Amount kept(AccountId a) const { return std::max<Amount>(quota(a) - terms[a].lend, 0); }
  Amount used(AccountId a, Time t) const {
    Amount sum = 0;
    for (const Hold& h : holds) sum += h.account == a && h.window.contains(t) ? h.amount : 0;
    for (AccountId c = 0; c < parents.size(); ++c) {
      if (parents[c] == a) sum += std::max<Amount>(used(c, t) - kept(c), 0);
    }
    return sum;
  }
  bool is_within_limits(Time t) const {
    for (AccountId a = 0; a < parents.size(); ++a) {
      const Amount borrow = parents[a] == kNoAccount ? 0 : terms[a].borrow;
      if (used(a, t) - quota(a) > borrow || used(a, t) > terms[a].cap) return false;
    }
    return true;
  }
  bool allows(AccountId a, Amount amount, Time t) {
    holds.push_back({a, amount, {t, t + 1}});
    const bool is_allowed = is_within_limits(t);
    holds.pop_back();
    return is_allowed;
  }
};

TEST(AccountTree, AllowsExactlyWhatKeepsEveryLevelWithinItsTerms) {
  int granted = 0;
  int put_off = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](Amount n) { return static_cast<Amount>(random() % n); };
    const auto limit = [&](Amount n) { return below(3) == 0 ? below(n) : kUnbounded; };
    AccountTree tree;
    LiteralAccounts model;
    for (AccountId a = 0; a < 7; ++a) {
      model.parents.push_back(a == 0 ? kNoAccount : below(a));
      model.terms.push_back({below(6), limit(6), limit(6), limit(20)});
      tree.set_terms(tree.add_account("", model.parents[a]), 0, model.terms[a]);
    }
    for (int turn = 0; turn < 25; ++turn) {
      const auto a = static_cast<AccountId>(below(7));
      const BalanceId balance = tree.find(a, 0);
      const Amount amount = 1 + below(6);
      const Time from = below(10);
      const Time duration = 1 + below(6);
      const bool is_allowed = model.allows(a, amount, from);
      ASSERT_EQ(tree.available(balance, {from, from + 1}) >= amount, is_allowed);
      ASSERT_EQ(tree.short_of(balance, amount, {from, from + 1}) == kNoBalance, is_allowed);
      const Time start = tree.earliest(balance, amount, from, duration);
      ASSERT_EQ(start < kHorizon, model.allows(a, amount, 1000));
      if (start == kHorizon) continue;
      for (Time t = start; t < start + duration; ++t) ASSERT_TRUE(model.allows(a, amount, t));
      ++(start == from ? granted : put_off);
      {
        const AccountTree::Trial undone(tree);
        tree.charge(balance, 9, {0, 12});
      }
      tree.charge(balance, amount, Window::from(start, duration));
      model.holds.push_back({a, amount, Window::from(start, duration)});
    }
  }
  EXPECT_GT(granted, 100);
  EXPECT_GT(put_off, 50);
}

TEST(AccountTree, CapsHoldAtEveryLevelAndOnlyWhereTheyAreSet) {
  constexpr ResourceId kJobs = 7;
  AccountTree tree;
  const AccountId lab = tree.add_account("lab", tree.add_account("root"));
  const AccountId ann = tree.add_account("ann", lab);
  const AccountId bo = tree.add_account("bo", lab);
  const BalanceId of_ann = tree.set_terms(ann, kJobs, Terms::capped(2));
  const BalanceId of_lab = tree.set_terms(lab, kJobs, Terms::capped(3));
  EXPECT_EQ(tree.nearest(bo, kJobs), of_lab);
  EXPECT_EQ(tree.nearest(bo, 0), kNoBalance);
  EXPECT_EQ(tree.short_of(of_ann, 3), of_ann);
  tree.charge(tree.nearest(bo, kJobs), 2, {0, 60});
  EXPECT_EQ(tree.short_of(of_ann, 2), of_lab);
  EXPECT_EQ(tree.earliest(of_ann, 2, 0, 10), 60);
}

}  // namespace
}  // namespace rq
