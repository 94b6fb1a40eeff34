#include "match/cache/equivalence_classes.hpp"

#include <algorithm>
#include <utility>

namespace rq {

EquivalenceClasses::EquivalenceClasses(const Tree& tree, const Ranking& ranking)
    : tree_(tree), ranking_(ranking), branches_(tree.outside()), memberships_(tree.outside()) {
  find_families();
  number_in_graph_order();
  if (!ranking.scores_nodes()) return;
  for (const Family& family : families_) sort_by_node(family);
}

/// Leaves each family's size in its `end`.
void EquivalenceClasses::find_families() {
  families_.push_back({kNone, 0, 1});
  std::vector<BranchId> eldest = {Tree::kTop};
  std::vector<FamilyId> latest_of_likeness(tree_.branch_count(), 0);
  for (BranchId b = 1; b < memberships_.size(); ++b) {
    const BranchId parent = tree_.branch(b).parent;
    const FamilyId above = memberships_[parent].family;
    FamilyId family = 0;
    if (parent != eldest[above]) {
      const BranchId nth = b - tree_.branch(parent).first_branch_below;
      family = memberships_[tree_.branch(eldest[above]).first_branch_below + nth].family;
    } else {
      FamilyId& latest = latest_of_likeness[tree_.likeness(b)];
      // Likeness says nothing of properties.
      if (families_[latest].parent != above || !ranking_.by_id()) {
        latest = families_.size();
        families_.push_back({above});
        eldest.push_back(b);
      }
      family = latest;
    }
    memberships_[b].family = family;
    ++families_[family].end;
  }
}

/// At one depth, that is the order of the branches' ids.
void EquivalenceClasses::number_in_graph_order() {
  std::uint32_t numbered = 0;
  for (Family& family : families_) {
    family.first = numbered;
    numbered += std::exchange(family.end, numbered);
  }
  for (BranchId b = 0; b < memberships_.size(); ++b) {
    memberships_[b].position = families_[memberships_[b].family].end++;
    branches_[memberships_[b].position] = b;
  }
}

void EquivalenceClasses::sort_by_node(const Family& family) {
  if (family.end - family.first == 1) return;
  std::vector<std::pair<Merit, BranchId>> ranked;
  ranked.reserve(family.end - family.first);
  for (std::uint32_t position = family.first; position < family.end; ++position) {
    ranked.emplace_back(-ranking_.node_merit(at(position)), at(position));
  }
  if (std::ranges::is_sorted(ranked)) return;
  std::ranges::sort(ranked);
  std::uint32_t position = family.first;
  for (const auto& [demerit, b] : ranked) {
    branches_[position] = b;
    memberships_[b].position = position++;
  }
}

}  // namespace rq
