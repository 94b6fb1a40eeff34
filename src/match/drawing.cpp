#include "match/drawing.hpp"

#include <set>

namespace rq {
namespace {

/// The nearest vertex at or above the place that belongs to the subsystem, or kNoVertex.
VertexId foothold(const Tree& tree, Place place, SubsystemId subsystem) {
  for (; place.word != kNone; place = tree.branch(tree.parent_of(place)).place) {
    if (tree.graph().belongs_to(subsystem, tree.vertex_at(place))) return tree.vertex_at(place);
  }
  return kNoVertex;
}

/// The vertices on the walk up from the one that matched or, if that has no foothold in the
/// subsystem, from all that was picked below it.
std::set<VertexId> levels_above(const Search& s, Place matched, SubsystemId subsystem,
                                Search::Mark start) {
  std::set<VertexId> levels;
  const auto walk_up = [&](Place from) {
    VertexId v = foothold(s.tree, from, subsystem);
    while (v != kNoVertex && levels.insert(v).second) v = s.tree.graph().parent(subsystem, v);
  };
  walk_up(matched);
  if (!levels.empty()) return levels;
  for (const Pick& pick : s.picks_since(start)) {
    if (pick.hold == Pick::Hold::kDraw) continue;
    for (const unsigned bit : Bits{pick.mask}) walk_up({pick.word, bit});
  }
  return levels;
}

/// Pushes picks for one draw, and takes them tentatively.
bool take_pools(Search& s, const Draws::Draw& draw) {
  const Step& step = *draw.step;
  const Search::Mark start = s.mark();
  Amount missing = step.count.min();
  for (std::size_t i = 0; i < draw.pools.size() && missing > 0; ++i) {
    const Place pool = draw.pools[s.policy.highest_first ? draw.pools.size() - 1 - i : i];
    const Run& run = s.tree.run_at(pool);
    if (has(s.vacancy.closed(pool.word), pool.bit)) continue;
    if (step.ids && !step.ids->contains(run.id(pool.bit))) continue;
    const Amount scale = step.scales.empty() ? 1 : step.scales[run.kind];
    const bool divisible = has(s.tree.word(pool.word).divisible, pool.bit);
    const Amount amount = divisible ? std::min(s.vacancy.left_in_pool(pool, run.size),
                                               divide_rounding_up(missing, scale))
                                    : run.size;
    if (amount == 0) continue;
    s.picks.push_back(
        {only(pool.bit), amount, pool.word, divisible ? Pick::Hold::kPart : Pick::Hold::kExclusive});
    missing -= std::min(missing, saturating_multiply(amount, scale));
  }
  s.tentative.take(s.picks_since(start));
  return missing == 0;
}

bool take_pools_for(Search& s, std::uint32_t first_pick, std::uint32_t end_pick) {
  for (std::uint32_t i = first_pick; i < end_pick; ++i) {
    if (s.picks[i].hold == Pick::Hold::kDraw && !take_pools(s, s.draws[s.picks[i].word])) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool add_draws(Search& s, Place matched, const Step& step, Search::Mark start) {
  for (const Step& draw : step.draws) {
    const std::size_t first = s.picks.size();
    for (const VertexId level : levels_above(s, matched, draw.subsystem, start)) {
      const Place place = s.tree.place_of(level);
      if (has(s.vacancy.down(place.word) | s.vacancy.held(place.word), place.bit)) return false;
      const std::span<const Place> pools = s.draws.pools_at(level, draw);
      if (!pools.empty()) s.picks.push_back({0, 0, s.draws.add({pools, &draw}), Pick::Hold::kDraw});
    }
    if (s.picks.size() == first) return false;
  }
  const Search::Mark noted = s.mark();
  const Tentative::Scope scope(s.tentative);
  const bool fits = take_pools_for(s, start.picks, noted.picks);
  s.rewind(noted);
  return fits;
}

std::span<Offer> keep_those_that_can_draw(Search& s, std::span<Offer> offers, Amount wanted) {
  const Search::Mark start = s.mark();
  const Tentative::Scope scope(s.tentative);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < offers.size() && wanted > 0; ++i) {
    const std::size_t taken = s.tentative.size();
    if (take_pools_for(s, offers[i].first_pick, offers[i].end_pick)) {
      wanted -= std::min(wanted, offers[i].units);
      offers[kept++] = offers[i];
    } else {
      s.tentative.shrink_to(taken);
    }
  }
  s.rewind(start);
  return offers.first(kept);
}

bool settle_draws(Search& s, Search::Mark start) {
  const Tentative::Scope scope(s.tentative);
  return take_pools_for(s, start.picks, s.mark().picks);
}

}  // namespace rq
