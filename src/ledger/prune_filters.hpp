// The prune filters: how many units below each branch are not held now. No window that starts now
// can have more, so a search need not enter a subtree with too few.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ledger/placement.hpp"

namespace rq {

/// HIGH:LOW of `--prune-filters`.
struct FilterRule {
  /// Empty for ALL.
  std::optional<TypeId> high;
  TypeId low;
};

/// Reads "HIGH:LOW,...", adding to the graph the types that it lacks. "" gives the default rules.
std::vector<FilterRule> parse_filter_rules(std::string_view text, Graph& graph);

class PruneFilters {
 public:
  PruneFilters(const Tree& tree, std::span<const FilterRule> rules);

  /// `sign` is 1 when the placement starts to be held and -1 when it stops.
  void count(const Placement& placement, int sign) {
    for_each_amount(*tree_, placement, [&](BranchId parent, TypeId type, Amount units) {
      used_[type] += sign * units;
      adjust(parent, type, -sign * units);
    });
  }

  /// Takes what the placement has, which no job holds, out of the machine.
  void retire(const Placement& placement) {
    for_each_amount(*tree_, placement, [&](BranchId parent, TypeId type, Amount units) {
      total_[type] -= units;
      adjust(parent, type, -units);
    });
  }

  /// Whether a filter at the branch shows fewer than `units` free.
  bool lacks(BranchId b, TypeId branch_type, TypeId type, Amount units) const {
    const std::uint32_t column = columns_[type];
    return column != kNone && is_tracked_[branch_type * width_ + column] != 0 &&
           free_[b * width_ + column] < units;
  }
  /// The type must be among `tracked_at` the branch's type.
  Amount free_below(BranchId b, TypeId type) const { return free_[b * width_ + columns_[type]]; }
  /// The types counted at branches of a type: its own rules' first, then ALL's.
  std::span<const TypeId> tracked_at(TypeId branch_type) const { return tracked_[branch_type]; }
  bool is_tracked_anywhere(TypeId type) const { return columns_[type] != kNone; }

  /// Every type is counted for the whole graph, outside the tree too.
  Amount total(TypeId type) const { return total_[type]; }
  Amount used(TypeId type) const { return used_[type]; }

  bool operator==(const PruneFilters& other) const {
    return free_ == other.free_ && used_ == other.used_;
  }

 private:
  void adjust(BranchId parent, TypeId type, Amount units) {
    const std::uint32_t column = columns_[type];
    if (column == kNone) return;
    for (BranchId b = parent; b != kNone; b = tree_->branch(b).parent) {
      free_[b * width_ + column] += units;
    }
  }
  void track(TypeId branch_type, std::vector<TypeId> types);

  const Tree* tree_;
  std::vector<std::uint32_t> columns_;
  std::size_t width_ = 0;
  std::vector<std::vector<TypeId>> tracked_;
  std::vector<char> is_tracked_;
  std::vector<Amount> free_;
  std::vector<Amount> total_;
  std::vector<Amount> used_;
};

}  // namespace rq
