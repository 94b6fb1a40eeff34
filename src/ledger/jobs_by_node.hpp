// The jobs that hold some or all of each node, now or later.
#pragma once

#include "ledger/timetable.hpp"

namespace rq {

/// A node with nothing below it has none.
class JobsByNode {
 public:
  explicit JobsByNode(const Tree& tree) : tree_(&tree), jobs_(tree.branch_count()) {}

  void add(JobId id, const Placement& placement) {
    for_each_node(placement, [&](BranchId node) { jobs_[node].push_back(id); });
  }
  void remove(JobId id, const Placement& placement) {
    for_each_node(placement, [&](BranchId node) { std::erase(jobs_[node], id); });
  }

  /// In no order.
  const std::vector<JobId>& on(BranchId node) const { return jobs_[node]; }

 private:
  template <typename Visit>
  void for_each_node(const Placement& placement, Visit visit) const {
    for (const Cut& cut : placement.cuts) {
      const Mask branches = cut.shown & tree_->word(cut.word).branches;
      for (const unsigned bit :
           Bits{branches == 0 ? 0 : branches & tree_->of_type(cut.word, kNode)}) {
        visit(tree_->branch_at({cut.word, bit}));
      }
    }
  }

  const Tree* tree_;
  /// By branch.
  std::vector<std::vector<JobId>> jobs_;
};

}  // namespace rq
