#include "match/search/loose_leaves.hpp"

#include <algorithm>

#include "match/search/twins.hpp"

namespace rq {
namespace {

/// The worst go first, and among equals the last that was met.
void drop_worst_leaves(Search& s, std::span<Offer> offers, Amount leaves) {
  const auto is_better = [](const Offer& a, const Offer& b) {
    return a.merit != b.merit ? a.merit > b.merit : a.first_pick < b.first_pick;
  };
  std::ranges::make_heap(offers, is_better);
  for (; leaves > 0; --leaves) {
    std::ranges::pop_heap(offers, is_better);
    Pick& pick = s.picks[offers.back().first_pick];
    pick.mask ^= only(lowest_bit(pick.mask));
    if (pick.mask == 0) {
      offers = offers.first(offers.size() - 1);
      continue;
    }
    const Merit node_score = s.ranking.node_score(s.tree.word(pick.word).parent);
    offers.back().merit = s.ranking.merit(pick.place(), node_score);
    std::ranges::push_heap(offers, is_better);
  }
}

}  // namespace

bool is_for_loose_leaves(const Search& s, const Step& top) {
  if (top.with.size() != 1 || !s.stops_early || s.plan.is_itemized) return false;
  const Step& step = top.with.front();
  if (step.is_slot() || !step.takes_any()) return false;
  return s.tree.facts(step.type).are_equal_leaves() && s.policy.basis == Policy::Basis::kId &&
         s.policy.highest_first && s.policy.sample == 0;
}

void offer_runs(Search& s, BranchId parent, const Group& group, const Step& step, Amount wanted) {
  const std::span<const Part> parts = s.tree.parts(group);
  Amount missing = divide_rounding_up(wanted, group.size);
  for (auto part = parts.rbegin(); part != parts.rend() && missing > 0; ++part) {
    const Mask run = highest_bits(matchable(s, *part, step), missing);
    if (run == 0) continue;
    missing -= count_bits(run);
    s.effort.count_taken(count_bits(run));
    const Place worst{part->word, lowest_bit(run)};
    const std::uint32_t pick = s.mark().picks;
    s.push_pick(step, part->word, run, group.size, hold_for(step));
    s.offers.push_back({s.ranking.merit(worst, s.ranking.node_score(parent)),
                        count_bits(run) * group.size, 0, pick, pick + 1, worst});
  }
}

bool copy_runs(Search& s, const NodeRuns& runs, BranchId twin) {
  if (runs.node == kNone || !are_twins(s, twin, runs.node)) return false;
  const WordId shift = s.tree.branch(twin).first_word - s.tree.branch(runs.node).first_word;
  const Merit better_by = s.ranking.node_merit(twin) - s.ranking.node_merit(runs.node);
  for (std::uint32_t i = runs.first_offer; i < runs.end_offer; ++i) {
    Offer offer = s.offers[i];
    Pick pick = s.picks[offer.first_pick];
    offer.place.word = pick.word += shift;
    offer.merit += better_by;
    offer.first_pick = s.mark().picks;
    offer.end_pick = offer.first_pick + 1;
    s.picks.push_back(pick);
    s.offers.push_back(offer);
  }
  return true;
}

bool choose_among_runs(Search& s, Search::Mark start, const Step& step) {
  const std::span<Offer> offers = s.offers_since(start);
  const Amount total = total_units(offers);
  const Amount wanted = step.count.largest_within(total);
  if (wanted == 0) {
    s.rewind(start);
    return false;
  }
  if (const Amount surplus = (total - wanted) / s.tree.facts(step.type).largest; surplus > 0) {
    drop_worst_leaves(s, offers, surplus);
    const auto is_empty = [](const Pick& pick) { return pick.mask == 0; };
    s.picks.erase(std::remove_if(s.picks.begin() + start.picks, s.picks.end(), is_empty),
                  s.picks.end());
  }
  s.offers.resize(start.offers);
  return true;
}

}  // namespace rq
