// What each account of a tree has, uses, borrows and lends at one instant.
#pragma once

#include <functional>

#include "sched/quota/account_tree.hpp"

namespace rq {

struct QuotaLine {
  /// "" where there are no flavors.
  std::string flavor;
  std::string resource;
  std::string unit;
  /// Of a cohort: with what its members lend, and without what they keep.
  Amount nominal = 0;
  Amount used = 0;
  Amount borrowed = 0;
  /// Its part of what others borrow, in proportion to what it has idle and may lend.
  Amount lent = 0;
  /// The most that it could use if all others were idle.
  Amount most = 0;
};

struct AccountStatement {
  std::string name;
  bool is_queue;
  /// 0 for a root.
  int depth;
  /// By default, the largest part of any resource above it that it borrows.
  double share = 0;
  std::vector<QuotaLine> lines = {};
};

/// Each account comes before those below it.
using Statement = std::vector<AccountStatement>;

/// `describe` gives the first three members of a line. `amend` sees each account when it is done.
Statement statement_of(const AccountTree& tree, Window instant,
                       const std::function<QuotaLine(ResourceId)>& describe,
                       const std::function<void(AccountId, AccountStatement&)>& amend = {});

}  // namespace rq
