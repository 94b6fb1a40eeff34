#include "ledger/placement.hpp"

#include <algorithm>

namespace rq {
namespace {

bool closes_any_of(const Tree& tree, const Placement& holder, const Placement& other) {
  const auto closes = [&](WordId word, Mask mask) {
    const Cut* const cut = holder.cut_in(word);
    return cut != nullptr && (cut->exclusive & mask) != 0;
  };
  const auto closes_way_to = [&](Place p) {
    for (; p.word != kNone; p = tree.branch(tree.parent_of(p)).place) {
      if (closes(p.word, only(p.bit))) return true;
    }
    return false;
  };
  return std::ranges::any_of(other.cuts, [&](const Cut& c) { return closes(c.word, c.shown); }) ||
         std::ranges::any_of(other.touched, closes_way_to);
}

}  // namespace

const Cut* Placement::cut_in(WordId word) const {
  const auto found = std::ranges::lower_bound(cuts, word, {}, &Cut::word);
  return found != cuts.end() && found->word == word ? &*found : nullptr;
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

bool conflict(const Tree& tree, const Placement& a, const Placement& b) {
  return closes_any_of(tree, a, b) || closes_any_of(tree, b, a) ||
         std::ranges::any_of(a.shares, [&](const Share& s) { return b.share_at(s.place) > 0; });
}

}  // namespace rq
