// Chooses how to rule out starts node by node, where there are units enough: by the gaps of leaves,
// by the openings of nodes, or by just searching. It also tells the search where not to look.
#pragma once

#include "match/search/openings.hpp"
#include "match/search/search.hpp"

namespace rq {

/// Gaps cost something at every booking. They are made for the requests that they decide, those for
/// single leaves that may lie anywhere, and then serve all.
bool uses_gaps(const Ledger& ledger, const NodeDemand& demand, TypeId type);

/// For one search over the starts.
class NodeBounds {
 public:
  NodeBounds(const Ledger& ledger, PlanVariant& variant, Rejections& rejections,
             const Effort& effort, Time duration);

  /// Whether a search at the first of the starts is likely to cost less than any bound.
  bool may_search_at_once(Window starts) const;
  /// None of the starts before the result can fit. The first of them must not fall.
  Time first_of(Window starts);
  /// For a search at the first of the starts, if that has just been returned.
  Hints hints_at(Time t);
  /// Returns how many searches have failed.
  std::uint64_t count_failure() { return ++failures_; }

 private:
  bool is_worth_a_search();

  const Ledger& ledger_;
  PlanVariant& variant_;
  const NodeDemand& demand_;
  Rejections& rejections_;
  const Effort& effort_;
  Time duration_;
  Amount nodes_;
  bool is_loose_;
  /// A search seldom fails where there are units enough.
  bool units_nearly_decide_;
  /// A type whose gaps are used, and without which a node is of no use; or kNone.
  TypeId needed_ = kNone;

  Gaps::Room room_;
  std::optional<Openings> openings_;
  std::optional<std::uint64_t> first_visits_;
  std::uint64_t failures_ = 0;
};

}  // namespace rq
