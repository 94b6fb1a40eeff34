#include "ledger/placement.hpp"

#include <algorithm>

namespace rq {
namespace {

Mask exclusive_in(const Placement& placement, WordId word) {
  const Cut* const cut = placement.cut_in(word);
  return cut == nullptr ? 0 : cut->exclusive;
}

}  // namespace

const Cut* Placement::cut_in(WordId word) const {
  const auto found = std::ranges::lower_bound(cuts, word, {}, &Cut::word);
  return found != cuts.end() && found->word == word ? &*found : nullptr;
}

bool Placement::closes(const Tree& tree, Place place) const {
  return tree.any_on_way_to(place,
                            [&](Place p) { return has(exclusive_in(*this, p.word), p.bit); });
}

bool Placement::reaches(const Tree& tree, Place place) const {
  const Cut* const cut = cut_in(place.word);
  return (cut != nullptr && has(cut->shown, place.bit)) || closes(tree, place);
}

bool Placement::takes_children_of(const Branch& branch) const {
  const auto cut = std::ranges::lower_bound(cuts, branch.first_word, {}, &Cut::word);
  return cut != cuts.end() && cut->word < branch.end_word;
}

Amount Placement::share_at(Place place) const {
  const auto found = std::ranges::lower_bound(shares, place, {}, &Share::place);
  return found != shares.end() && found->place == place ? found->amount : 0;
}

std::vector<Amount> units_by_type(const Tree& tree, const Placement& placement) {
  std::vector<Amount> units(tree.graph().type_count());
  for_each_amount(tree, placement, [&](BranchId, TypeId type, Amount n) { units[type] += n; });
  return units;
}

VertexId node_of(const Tree& tree, const Grant& grant) {
  if (grant.claim.vertex == kNoVertex) return node_of(tree, grant.with.front());
  const Place place = tree.place_of(grant.claim.vertex);
  if (tree.run_at(place).type == kNode) return grant.claim.vertex;
  const BranchId node = tree.branch(tree.parent_of(place)).node;
  return node == kNone ? kNoVertex : tree.branch(node).vertex;
}

std::vector<VertexId> nodes_of(const Tree& tree, const Placement& placement) {
  std::vector<VertexId> nodes;
  for (const Cut& cut : placement.cuts) {
    for (const unsigned bit : Bits{tree.of_type(cut.word, kNode) & cut.shown}) {
      nodes.push_back(tree.vertex_at({cut.word, bit}));
    }
  }
  return nodes;
}

std::vector<Claim> claims_of(const Tree& tree, const Placement& placement) {
  std::vector<Claim> claims;
  for (const Cut& cut : placement.cuts) {
    for (const unsigned bit : Bits{cut.exclusive}) {
      const Place place{cut.word, bit};
      claims.push_back({tree.vertex_at(place), tree.run_at(place).size, true});
    }
  }
  for (const Share& share : placement.shares) {
    claims.push_back({tree.vertex_at(share.place), share.amount, true});
  }
  return claims;
}

std::vector<Amount> units_taken(const Tree& tree, const Placement& placement) {
  std::vector<Amount> units(tree.graph().type_count());
  const auto count = [&](WordId word, Mask mask) {
    while (mask != 0) {
      const Run& run = tree.run_at({word, lowest_bit(mask)});
      const Amount taken = saturating_multiply(run.size, count_bits(mask & run.mask));
      units[run.type] = saturating_add(units[run.type], taken);
      mask &= ~run.mask;
    }
  };
  for_each_closed(tree, placement, count);
  for (const Cut& cut : placement.cuts) {
    if (!cut.covered) count(cut.word, cut.shown & ~cut.exclusive & tree.word(cut.word).branches);
  }
  for (const Share& share : placement.shares) {
    if (placement.cut_in(share.place.word)->covered) continue;
    Amount& total = units[tree.run_at(share.place).type];
    total = saturating_add(total, share.amount);
  }
  return units;
}

}  // namespace rq
