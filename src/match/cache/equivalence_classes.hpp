// The tree's branches in families: those that are alike, and lie below the same family. What a
// request could get from one member of a family, it could get from any, except for their nodes'
// scores. So the members can be put in order once, for all requests.
#pragma once

#include "match/score/ranking.hpp"

namespace rq {

using FamilyId = std::uint32_t;

class EquivalenceClasses {
 public:
  struct Family {
    /// kNone for the first family, which is the tree's top. Parents come before their children.
    FamilyId parent;
    /// The positions of its members: by the merit of their nodes, then in graph order.
    std::uint32_t first = 0;
    std::uint32_t end = 0;
  };
  struct Membership {
    FamilyId family;
    std::uint32_t position;
  };

  EquivalenceClasses(const Tree& tree, const Ranking& ranking);

  const Tree& tree() const { return tree_; }
  const Ranking& ranking() const { return ranking_; }
  std::span<const Family> families() const { return families_; }
  std::uint32_t size() const { return branches_.size(); }
  BranchId at(std::uint32_t position) const { return branches_[position]; }
  Membership membership_of(BranchId b) const { return memberships_[b]; }

 private:
  void find_families();
  void number_in_graph_order();
  void sort_by_node(const Family& family);

  const Tree& tree_;
  const Ranking& ranking_;
  std::vector<Family> families_;
  std::vector<BranchId> branches_;
  std::vector<Membership> memberships_;
};

}  // namespace rq
