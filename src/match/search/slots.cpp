#include "match/search/slots.hpp"

#include "match/plan/analysis.hpp"
#include "match/score/load.hpp"
#include "match/score/locality.hpp"
#include "match/search/drawing.hpp"
#include "match/search/from_root.hpp"
#include "match/search/leaves.hpp"
#include "match/search/look_through.hpp"

namespace rq {
namespace {

bool has_every_member(const Tree& tree, BranchId b, const Step& slot) {
  return std::ranges::all_of(
      slot.with, [&](const Step& member) { return tree.group(b, member.type) != nullptr; });
}

/// Whether all bundles of a member have equally many offers, so that the first slots are the best.
bool bundles_are_alike(const Search& s, BranchId holder, const Step& slot) {
  return s.ranking.by_id() && std::ranges::all_of(slot.with, [&](const Step& member) {
           return s.tree.group(holder, member.type)->even && member.scales.empty();
         });
}

/// A holder's later slots would straddle pools, or gaps in the ids, and must not win for that.
bool cuts_no_surplus(const Search& s, const Step& slot) {
  return s.policy.basis == Policy::Basis::kLocality || has_divisible_member(slot, s.tree);
}

/// No more slots than this are made, and a failure then proves nothing.
Amount within_limit(Search& s, Amount slots) {
  s.effort.gave_up |= slots > kMaxSlotsFromOnePool;
  return std::min(slots, kMaxSlotsFromOnePool);
}

/// The common case: every member is taken in bulk, and the slots are counted before any is made.
bool cut_leaves(Search& s, BranchId holder, const Step& slot, Amount wanted) {
  constexpr std::size_t kMaxMembers = 6;
  if (slot.with.size() > kMaxMembers) return false;
  std::optional<Leaves> leaves[kMaxMembers];
  Amount per_slot[kMaxMembers] = {};
  for (std::size_t i = 0; i < slot.with.size(); ++i) {
    const Group& group = *s.tree.group(holder, slot.with[i].type);
    if (!takes_in_bulk(s, group, slot.with[i])) return false;
    const Amount open = leaves[i].emplace(s, group, slot.with[i]).count();
    const Amount units = slot.with[i].count.largest_within(open * leaves[i]->size());
    if (units == 0) return true;
    per_slot[i] = divide_rounding_up(units, leaves[i]->size());
    wanted = std::min(wanted, open / per_slot[i]);
  }

  const Merit node_score = s.ranking.node_score(holder);
  for (Amount missing = within_limit(s, wanted); missing > 0; --missing) {
    const Search::Mark start = s.mark();
    Merit merit = 0;
    for (std::size_t i = 0; i < slot.with.size(); ++i) {
      merit += leaves[i]->take(per_slot[i], node_score);
    }
    if (!finish_slot(s, holder, slot, start, merit)) break;
  }
  return true;
}

/// Pushes a member's bundles, as offers of one unit, above the offers that they were cut from.
/// Returns the index of the first.
std::size_t cut_bundles(Search& s, BranchId holder, const Step& member, Amount wanted) {
  const Search::Mark start = s.mark();
  const bool gathers_all = !s.stops_early && !s.ranking.by_id();
  const Group& group = *s.tree.group(holder, member.type);
  gather(s, holder, group, member, gathers_all ? Goal{} : Goal{member.count.max(), wanted});

  const std::span<Offer> offers = s.offers_since(start);
  const std::size_t end = s.offers.size();
  const Amount total = total_units(offers);
  const Amount units = member.count.largest_within(total);
  if (units == 0) return end;
  rank_members(s, offers);
  if (s.policy.basis == Policy::Basis::kLocality) {
    prefer_consecutive(s, offers, std::min(total, saturating_multiply(units, wanted)));
  }

  // A divisible pool could give bundles without end, and those that lie within it are all alike.
  Amount in_this_pool = 0;
  for (std::size_t next = start.offers; next < end;) {
    Offer bundle{0, 1, 0, s.mark().picks, 0, s.offers[next].place};
    Amount missing = units;
    const std::size_t first = next;
    while (missing > 0 && next < end) {
      if (next == first || s.offers[next].grain == 0) bundle.merit += s.offers[next].merit;
      missing -= take_from(s, s.offers[next], missing);
      if (s.offers[next].units == 0) ++next;
    }
    if (missing > 0) break;
    bundle.end_pick = s.mark().picks;
    s.offers.push_back(bundle);
    in_this_pool = next == first ? in_this_pool + 1 : 0;
    if (in_this_pool >= std::min(wanted, kMaxSlotsFromOnePool)) break;
  }
  return end;
}

/// The general case: gather each member's offers, rank them, cut them into bundles, and make the
/// n-th slot of every member's n-th bundle.
void cut_offers(Search& s, BranchId holder, const Step& slot, Amount wanted) {
  const Search::Mark start = s.mark();
  const bool has_surplus = !cuts_no_surplus(s, slot);
  const bool needs_all_slots = has_surplus && !s.stops_early && !bundles_are_alike(s, holder, slot);
  std::size_t slots = has_surplus ? kUnbounded : wanted;
  std::size_t first_bundles = 0;
  for (const Step& member : slot.with) {
    const std::size_t first = cut_bundles(s, holder, member, needs_all_slots ? kUnbounded : wanted);
    slots = std::min(slots, s.offers.size() - first);
    if (slots == 0) return s.rewind(start);
    // Keep the members' bundles side by side, each list ending in a mark of no units.
    s.offers.erase(s.offers.begin() + start.offers + first_bundles, s.offers.begin() + first);
    s.offers.push_back({});
    first_bundles = s.offers.size() - start.offers;
  }

  const Search::Mark cut = s.mark();
  for (std::size_t n = 0; n < slots; ++n) {
    const Search::Mark slot_start = s.mark();
    Merit merit = 0;
    for (std::size_t list = start.offers; list < cut.offers; ++list) {
      Offer bundle = s.offers[list + n];
      merit += bundle.merit;
      take_from(s, bundle, 1);
      while (s.offers[list].units != 0) ++list;
    }
    if (!finish_slot(s, holder, slot, slot_start, merit)) break;
  }

  for (Offer& made : s.offers_since(cut)) {
    made.first_pick -= cut.picks - start.picks;
    made.end_pick -= cut.picks - start.picks;
  }
  s.picks.erase(s.picks.begin() + start.picks, s.picks.begin() + cut.picks);
  s.offers.erase(s.offers.begin() + start.offers, s.offers.begin() + cut.offers);
}

/// A slot of a single vertex, such as a node, is that vertex's offer.
bool is_one_vertex(const Search& s, const Step& slot) {
  const Step& member = slot.with.front();
  return slot.with.size() == 1 && member.count.max() == 1 && slot.draws.empty() &&
         !s.plan.is_itemized && s.policy.basis == Policy::Basis::kId && !s.policy.by_load() &&
         !s.tree.facts(member.type).any_divisible;
}

void offer_each_vertex(Search& s, BranchId holder, const Step& slot, Amount wanted) {
  const Search::Mark start = s.mark();
  const Step& member = slot.with.front();
  gather(s, holder, *s.tree.group(holder, member.type), member, {1, wanted});
  rank(s.offers_since(start));
  for (Offer& offer : s.offers_since(start)) {
    offer.merit += s.ranking.merit_of_score(1);
    offer.units = 1;
    offer.place = s.tree.branch(holder).place;
  }
}

/// Slots whose members cannot be cut from the holder's own children are placed one after another.
void place_in_turn(Search& s, BranchId holder, const Step& slot, Amount wanted) {
  const std::vector<Wanted> members = wanted_by(s, holder, slot);
  const Tentative::Scope scope(s.tentative);
  for (Amount made = 0; made < std::min(wanted, kMaxSlotsFromOnePool); ++made) {
    const Search::Mark start = s.mark();
    const Granted granted =
        slot.with_competes ? grant_all(s, holder, slot) : place_together(s, holder, members);
    if (!granted || !finish_slot(s, holder, slot, start, *granted)) return;
    if (made + 1 < wanted) s.tentative.take(s.picks_since(start));
  }
}

void make_slots(Search& s, BranchId holder, const Step& slot, Amount wanted) {
  if (!slot.shapes.empty()) return offer_mixed_slots(s, holder, slot, wanted);
  if (slot.with_competes || !has_every_member(s.tree, holder, slot)) {
    return place_in_turn(s, holder, slot, wanted);
  }
  if (is_one_vertex(s, slot)) return offer_each_vertex(s, holder, slot, wanted);
  if (!cut_leaves(s, holder, slot, wanted)) cut_offers(s, holder, slot, wanted);
}

/// `spread` counts a node's earlier slots against its later ones. `pack` fills one node first.
void rank_by_load(const Search& s, BranchId node, const Step& slot, std::span<Offer> slots) {
  const NodeLoad load(s, node);
  const bool spreads = s.policy.load == Policy::Load::kSpread;
  Amount nth = 0;
  for (Offer& offer : slots) offer.merit = load.merit(slot.demands, spreads ? ++nth : 1);
}

/// With fixed counts and bundles that are alike, a slot merely multiplies its members' counts.
bool merely_multiplies(const Search& s, BranchId holder, const Step& slot, const Count& count) {
  return count.is_fixed() && !s.needs_all_offers && s.policy.sample == 0 && s.ranking.by_id() &&
         !slot.with_competes && slot.shapes.empty() && !slot.on_one_node && !s.plan.is_itemized &&
         std::ranges::all_of(slot.with, [&](const Step& member) {
           const Group* const group = s.tree.group(holder, member.type);
           return group != nullptr && group->even && member.count.is_fixed() &&
                  member.scales.empty();
         });
}

Granted grant_multiplied(Search& s, BranchId holder, const Step& slot, Amount slots) {
  const Search::Mark start = s.mark();
  Merit merit = 0;
  for (const Step& member : slot.with) {
    const Group& group = *s.tree.group(holder, member.type);
    Amount units = member.count.min();
    if (!group.is_one_pool) units = round_up_to(units, group.size);
    const Granted granted = grant(s, holder, member, Count(saturating_multiply(units, slots)));
    if (!granted) {
      s.rewind(start);
      return std::nullopt;
    }
    merit += *granted;
  }
  return merit;
}

Granted grant_as_written(Search& s, BranchId holder, const Step& slot, const Count& count) {
  if (merely_multiplies(s, holder, slot, count)) {
    return grant_multiplied(s, holder, slot, count.min());
  }
  const Search::Mark start = s.mark();
  offer_slots(s, holder, slot, count.max());
  return choose(s, start, count, false);
}

}  // namespace

bool holds_slot(const Search& s, BranchId b, const Step& slot) {
  if (b == Tree::kTop) return false;
  if (!slot.shapes.empty()) {
    return std::ranges::any_of(slot.shapes, [&](const Step& one) { return holds_slot(s, b, one); });
  }
  const bool is_node = s.tree.branch(b).type == kNode;
  if (slot.on_one_node && !is_node) return false;
  if (is_node && (slot.on_one_node || s.plan.nodes_hold_slots)) {
    return std::ranges::all_of(
        slot.with, [&](const Step& member) { return s.tree.has_below(b, member.type); });
  }
  return has_every_member(s.tree, b, slot);
}

void offer_slots(Search& s, BranchId holder, const Step& slot, Amount wanted) {
  const BranchId node = s.tree.branch(holder).node;
  if (slot.on_one_node && node == kNone) return gather_passing_through(s, holder, slot, wanted);
  if (slot.rejections) {
    const Place place = s.tree.branch(node).place;
    if (has(slot.rejections->in(place.word), place.bit)) return;
  }
  const Search::Mark start = s.mark();
  make_slots(s, holder, slot, wanted);
  if (s.policy.by_load() && node != kNone && s.offers.size() > start.offers) {
    rank_by_load(s, node, slot, s.offers_since(start));
  }
}

Granted grant_slots(Search& s, BranchId holder, const Step& slot, const Count& count) {
  if (!s.plan.slots_share_ranges) return grant_as_written(s, holder, slot, count);

  Step fixed = slot;
  std::vector<Count*> ranges;
  add_ranges_of(fixed.with, ranges);
  Granted granted;
  const bool fits = maximize_counts(s, ranges, [&] {
    granted = grant_as_written(s, holder, fixed, count);
    return granted.has_value();
  });
  return fits ? granted : std::nullopt;
}

bool finish_slot(Search& s, BranchId holder, const Step& shape, Search::Mark start, Merit members) {
  if (s.plan.is_itemized) s.push_pick(shape, 0, 0, 1, Pick::Hold::kSlot);
  if (!shape.draws.empty() && !add_draws(s, s.tree.branch(holder).place, shape, start)) {
    s.rewind(start);
    return false;
  }
  s.offers.push_back({s.ranking.merit_of_score(1) + members, 1, 0, start.picks, s.mark().picks,
                      s.tree.branch(holder).place});
  return true;
}

}  // namespace rq
