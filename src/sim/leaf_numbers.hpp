// A stable numbering of a machine's leaves: cores first, then type by type, each in graph order.
#pragma once

#include "ledger/placement.hpp"
#include "sim/replay.hpp"

namespace rq {

class LeafNumbers {
 public:
  /// The tree must outlive it.
  explicit LeafNumbers(const Tree& tree);

  /// In the order of the numbering. Cores are listed even if there are none.
  const std::vector<Capacity>& capacity() const { return capacity_; }
  /// Indexed as `capacity`.
  std::vector<Amount> units_in(const Placement& placement) const;
  Idset numbers_in(const Placement& placement) const;

 private:
  const Tree& tree_;
  std::vector<TypeId> types_;
  std::vector<Capacity> capacity_;
  /// By vertex; kNone for one that is no leaf of the tree.
  std::vector<std::uint32_t> numbers_;
};

/// Fills in `leaves` after a replay by count: each run takes the lowest cores free at its start.
void number_counted_cores(ReplayResult& result);

}  // namespace rq
