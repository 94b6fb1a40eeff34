#include "ledger/placement_walk.hpp"

#include <map>
#include <set>

namespace rq {
namespace {

void list_inside(const Tree& tree, PlacementWalk& walk, BranchId parent, Listing& listing) {
  walk.walk_below(
      tree.branch(parent), [&](BranchId b) { list_inside(tree, walk, b, listing); },
      [&](const Stop& stop) {
        listing.push_back({{&tree.vertex_at(stop.place), static_cast<std::size_t>(stop.count)},
                           stop.run.kind,
                           stop.run.id(stop.place.bit),
                           stop.amount,
                           stop.depth,
                           tree.dominant(),
                           stop.exclusive});
      });
}

/// The part of an auxiliary subsystem that leads to what is held in it.
class AuxiliaryLister {
 public:
  AuxiliaryLister(const Tree& tree, const Placement& placement, SubsystemId subsystem)
      : tree_(tree), placement_(placement), subsystem_(subsystem) {}

  void add(VertexId v) {
    while (v != kNoVertex) {
      const VertexId parent = tree_.graph().parent(subsystem_, v);
      children_[parent].insert(v);
      v = parent;
    }
  }

  void list_below(VertexId parent, std::uint32_t depth, Listing& listing) {
    for (const VertexId v : children_[parent]) {
      list_below(v, depth + 1, listing);
      const Place place = tree_.place_of(v);
      const Cut* const cut = placement_.cut_in(place.word);
      const Amount share = placement_.share_at(place);
      listing.push_back({{&tree_.vertex_at(place), 1},
                         tree_.graph().kind_id(v),
                         tree_.graph().id(v),
                         share > 0 ? share : tree_.graph().kind(v).size,
                         depth,
                         subsystem_,
                         share > 0 || (cut != nullptr && has(cut->exclusive, place.bit))});
    }
  }

 private:
  const Tree& tree_;
  const Placement& placement_;
  SubsystemId subsystem_;
  std::map<VertexId, std::set<VertexId>> children_;
};

void list_outside(const Tree& tree, const Placement& placement,
                  std::span<const SubsystemId> auxiliary, Listing& listing) {
  std::vector<VertexId> unlisted;
  for (const Cut& cut : placement.cuts) {
    if (!tree.is_outside(cut.word)) continue;
    for (const unsigned bit : Bits{cut.shown}) unlisted.push_back(tree.vertex_at({cut.word, bit}));
  }
  for (const SubsystemId subsystem : auxiliary) {
    AuxiliaryLister lister(tree, placement, subsystem);
    const auto belongs = [&](VertexId v) { return tree.graph().belongs_to(subsystem, v); };
    for (const VertexId v : unlisted) {
      if (belongs(v)) lister.add(v);
    }
    std::erase_if(unlisted, belongs);
    lister.list_below(kNoVertex, 0, listing);
  }
}

}  // namespace

void list_placement(const Tree& tree, const Placement& placement,
                    std::span<const SubsystemId> auxiliary, Listing& listing) {
  listing.clear();
  if (!auxiliary.empty()) list_outside(tree, placement, auxiliary, listing);
  PlacementWalk walk(tree, placement);
  list_inside(tree, walk, Tree::kTop, listing);
}

}  // namespace rq
