#include "match/search/grant.hpp"

#include "match/score/load.hpp"
#include "match/score/locality.hpp"
#include "match/search/child_order.hpp"
#include "match/search/drawing.hpp"
#include "match/search/leaves.hpp"
#include "match/search/look_through.hpp"
#include "match/search/slots.hpp"
#include "match/search/twins.hpp"

namespace rq {
namespace {

bool grants_below(Search& s, Place place, const Step& step) {
  if (!s.tree.is_branch(place)) return step.with.empty();
  const BranchId b = s.tree.branch_at(place);
  if (step.exclusive && !s.vacancy.idle_below(s.tree.branch(b))) return false;
  if (!step.leaf_orders.empty() && !s.plan.is_itemized) {
    if (const std::optional<bool> filled = fill_orders(s, b, step)) return *filled;
  }
  return !s.vacancy.lacks(b, step.demands) && grant_all(s, b, step).has_value();
}

Merit load_merit(const Search& s, Place place, const Step& step) {
  if (step.type == kNode && s.tree.is_branch(place)) {
    return NodeLoad(s, s.tree.branch_at(place)).merit(step.demands);
  }
  const BranchId node = s.tree.branch(s.tree.parent_of(place)).node;
  return node == kNone ? 0 : NodeLoad(s, node).merit();
}

/// How many of the offers, in the order met, `best:N` looks at.
std::size_t sample_size(std::span<const Offer> offers, std::size_t sample, Amount wanted) {
  std::size_t size = 0;
  for (Amount units = 0; size < offers.size() && (size < sample || units < wanted); ++size) {
    units = saturating_add(units, offers[size].units);
  }
  return size;
}

/// Puts first the offers that a grant of `wanted` takes. Among many single units, that is a
/// matter of finding the worst of them, and needs no sorting.
void rank_enough(Search& s, std::span<Offer> offers, Amount wanted) {
  constexpr std::size_t kFew = 16;
  if (offers.size() <= kFew || s.policy.basis == Policy::Basis::kLocality ||
      !std::ranges::all_of(offers, [](const Offer& offer) { return offer.units == 1; })) {
    return rank(offers);
  }
  std::vector<Merit> merits(offers.size());
  std::ranges::transform(offers, merits.begin(), &Offer::merit);
  const auto last = merits.begin() + (wanted - 1);
  std::ranges::nth_element(merits, last, std::greater());
  Amount ties = std::count(merits.begin(), last + 1, *last);
  auto taken = offers.begin();
  for (const Offer& offer : offers) {
    if (offer.merit > *last || (offer.merit == *last && ties-- > 0)) *taken++ = offer;
  }
}

/// Whether the offers own all the picks since `start`, so that taking them all moves nothing.
bool own_all_picks(const Search& s, Search::Mark start, std::span<const Offer> offers) {
  std::size_t owned = 0;
  for (const Offer& offer : offers) owned += offer.end_pick - offer.first_pick;
  return owned == s.picks.size() - start.picks;
}

}  // namespace

bool make_offer(Search& s, Place place, const Step& step, Merit node_score) {
  ++s.effort.preorder_visits;
  const Run& run = s.tree.run_at(place);
  const Search::Mark start = s.mark();
  const bool divisible = has(s.tree.word(place.word).divisible, place.bit);
  const Amount amount = divisible ? s.vacancy.left_in_pool(place, run.size) : run.size;
  if (amount == 0 || (step.ids && !step.ids->contains(run.id(place.bit))) ||
      !grants_below(s, place, step)) {
    s.note_failed(place.word, only(place.bit));
    return false;
  }
  // Its own pick takes all below it.
  if (step.whole && !s.plan.draws && !s.plan.is_itemized) s.rewind(start);
  s.push_pick(step, place.word, only(place.bit), amount,
              divisible ? Pick::Hold::kPart : hold_for(step));
  if (!step.draws.empty() && !add_draws(s, place, step, start)) {
    s.rewind(start);
    s.note_failed(place.word, only(place.bit));
    return false;
  }

  ++s.effort.postorder_visits;
  const Amount scale = step.scale_of(run.kind);
  s.offers.push_back({s.ranking.merit(place, run, node_score), saturating_multiply(amount, scale),
                      divisible ? scale : 0, start.picks, s.mark().picks, place});
  if (s.policy.by_load()) s.offers.back().merit += load_merit(s, place, step);
  return true;
}

void gather(Search& s, BranchId parent, const Group& group, const Step& step, Goal goal) {
  if ((s.needs_all_offers && !goal.is_provisional) || (s.policy.by_load() && step.type == kNode)) {
    goal = {};
  }
  OfferMaker maker(s, step, s.ranking.node_score(parent));
  const std::size_t sample_end = s.offers.size() + s.policy.sample;
  Amount in_bundle = 0;
  in_policy_order(
      s, parent, group, [&](const Part& part) { return matchable(s, part, step); },
      [&](Place place) {
        if (!maker.offer(place)) return true;
        const Offer& offer = s.offers.back();
        in_bundle = saturating_add(in_bundle, offer.units);
        if (in_bundle >= goal.units && goal.units != kUnbounded) {
          const bool can_be_cut = offer.grain == 1;
          goal.bundles -= can_be_cut ? in_bundle / goal.units : 1;
          in_bundle = can_be_cut ? in_bundle % goal.units : 0;
          goal.bundles = std::max<Amount>(goal.bundles, 0);
        }
        return goal.bundles > 0 || s.offers.size() < sample_end;
      });
}

void rank(std::span<Offer> offers) {
  const auto better = [](const Offer& a, const Offer& b) { return a.merit > b.merit; };
  if (!std::ranges::is_sorted(offers, better)) std::ranges::stable_sort(offers, better);
}

void rank_members(const Search& s, std::span<Offer> offers) {
  if (s.ranking.by_id()) return rank(offers);
  std::ranges::stable_sort(offers, {}, &Offer::merit);
}

Amount take_from(Search& s, Offer& offer, Amount wanted) {
  const Amount amount =
      offer.grain == 0 ? 0 : divide_rounding_up(std::min(wanted, offer.units), offer.grain);
  for (std::uint32_t i = offer.first_pick; i < offer.end_pick; ++i) {
    Pick pick = s.picks[i];
    if (offer.grain != 0 && i == offer.first_pick) pick.amount = amount;
    s.picks.push_back(pick);
  }
  const Amount units = offer.grain == 0
                           ? offer.units
                           : std::min(offer.units, saturating_multiply(amount, offer.grain));
  offer.units -= units;
  return units;
}

Granted choose(Search& s, Search::Mark start, const Count& count, bool ranked) {
  std::span<Offer> offers = s.offers_since(start);
  if (s.policy.sample > 0) offers = offers.first(sample_size(offers, s.policy.sample, count.max()));
  if (s.plan.draws) {
    rank(offers);
    offers = keep_those_that_can_draw(s, offers, count.max());
  }
  const Amount total = total_units(offers);
  Amount wanted = count.largest_within(total);
  if (wanted == 0) {
    s.rewind(start);
    return std::nullopt;
  }

  Merit merit = 0;
  if (wanted == total && own_all_picks(s, start, offers)) {
    for (const Offer& offer : offers) merit += offer.merit;
  } else {
    if (!ranked) rank_enough(s, offers, wanted);
    if (s.policy.basis == Policy::Basis::kLocality) prefer_consecutive(s, offers, wanted);
    const std::size_t gathered_end = s.picks.size();
    for (auto offer = offers.begin(); wanted > 0; ++offer) {
      wanted -= take_from(s, *offer, wanted);
      merit += offer->merit;
    }
    s.picks.erase(s.picks.begin() + start.picks, s.picks.begin() + gathered_end);
  }
  s.offers.erase(s.offers.begin() + start.offers, s.offers.end());
  return merit;
}

Granted grant(Search& s, BranchId parent, const Step& step, const Count& count) {
  if (step.is_slot()) return grant_slots(s, parent, step, count);
  const Group* const group = s.tree.group(parent, step.type);
  if (group == nullptr) return look_through(s, parent, step, count);
  if (takes_in_bulk(s, *group, step)) return grant_leaves(s, parent, *group, step, count);

  const Search::Mark start = s.mark();
  gather(s, parent, *group, step, {count.max()});
  return choose(s, start, count, !s.stops_early && !s.policy.by_load());
}

Granted grant_all(Search& s, BranchId parent, const Step& step) {
  if (step.with_competes) {
    return grant_side_by_side(s, parent, step.with, [&](const Step& entry, const Count& count) {
      return grant(s, parent, entry, count);
    });
  }
  const Search::Mark start = s.mark();
  Merit merit = 0;
  for (const Step& entry : step.with) {
    const Granted granted = grant(s, parent, entry, entry.count);
    if (!granted) {
      s.rewind(start);
      return std::nullopt;
    }
    merit += *granted;
  }
  return merit;
}

}  // namespace rq
