#include "match/search/drawing.hpp"

namespace rq {
namespace {

/// The nearest vertex at or above the place that belongs to the subsystem, or kNoVertex.
VertexId foothold(const Tree& tree, Place place, SubsystemId subsystem) {
  for (; place.word != kNone; place = tree.branch(tree.parent_of(place)).place) {
    if (tree.graph().belongs_to(subsystem, tree.vertex_at(place))) return tree.vertex_at(place);
  }
  return kNoVertex;
}

void walk_up(const Tree& tree, Place from, SubsystemId subsystem, std::set<VertexId>& levels) {
  VertexId v = foothold(tree, from, subsystem);
  while (v != kNoVertex && levels.insert(v).second) v = tree.graph().parent(subsystem, v);
}

/// From the vertex that matched or, if that has no foothold, from all that was picked below it.
std::set<VertexId> levels_above(const Search& s, Place matched, SubsystemId subsystem,
                                Search::Mark start) {
  std::set<VertexId> levels;
  walk_up(s.tree, matched, subsystem, levels);
  return levels.empty() ? levels_above_picks(s, subsystem, start) : levels;
}

/// In the pool's own unit.
Amount left_in(const Search& s, Place pool, const Step& step) {
  const Run& run = s.tree.run_at(pool);
  if (has(s.vacancy.closed(pool.word), pool.bit)) return 0;
  if (step.ids && !step.ids->contains(run.id(pool.bit))) return 0;
  return s.vacancy.left_in_pool(pool, run.size);
}

/// Pushes picks for one draw, and takes them tentatively.
bool take_pools(Search& s, Draws::Draw& draw) {
  const Step& step = draw.step;
  const Search::Mark start = s.mark();
  Amount missing = step.count.min();
  for (std::size_t i = 0; i < draw.pools.size() && missing > 0; ++i) {
    const Place pool = draw.pools[s.policy.highest_first ? draw.pools.size() - 1 - i : i];
    const Amount scale = step.scale_of(s.tree.run_at(pool).kind);
    const bool divisible = has(s.tree.word(pool.word).divisible, pool.bit);
    Amount amount = left_in(s, pool, step);
    if (divisible) amount = std::min(amount, divide_rounding_up(missing, scale));
    if (amount == 0) continue;
    s.picks.push_back({only(pool.bit), amount, pool.word,
                       divisible ? Pick::Hold::kPart : Pick::Hold::kExclusive});
    missing -= std::min(missing, saturating_multiply(amount, scale));
  }
  s.tentative.take(s.picks_since(start));
  draw.first_pick = start.picks;
  draw.end_pick = s.mark().picks;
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

std::set<VertexId> levels_above_picks(const Search& s, SubsystemId subsystem, Search::Mark start) {
  std::set<VertexId> levels;
  for (const Pick& pick : s.picks_since(start)) {
    if (!pick.has_vertices()) continue;
    for (const unsigned bit : Bits{pick.mask}) walk_up(s.tree, {pick.word, bit}, subsystem, levels);
  }
  return levels;
}

Amount units_left(const Search& s, std::span<const Place> pools, const Step& draw) {
  Amount left = 0;
  for (const Place pool : pools) {
    const Amount scale = draw.scale_of(s.tree.run_at(pool).kind);
    left = saturating_add(left, saturating_multiply(left_in(s, pool, draw), scale));
  }
  return left;
}

bool add_draws(Search& s, Place matched, const Step& step, Search::Mark start) {
  for (const Step& draw : step.draws) {
    const std::size_t first = s.picks.size();
    for (const VertexId level : levels_above(s, matched, draw.subsystem, start)) {
      const Place place = s.tree.place_of(level);
      if (has(s.vacancy.down(place.word) | s.vacancy.held(place.word), place.bit)) return false;
      const std::span<const Place> pools = s.draws.pools_at(level, draw);
      if (!pools.empty()) s.push_pick(draw, s.draws.add({pools, draw}), 0, 0, Pick::Hold::kDraw);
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

std::span<const Place> Draws::pools_at(VertexId level, const Step& step) {
  const auto [pools, is_new] = pools_.try_emplace({level, step.type});
  if (!is_new) return pools->second;

  const Graph& graph = tree_.graph();
  std::vector<Place>& found = pools->second;
  const Children& children =
      children_.try_emplace(step.subsystem, graph, step.subsystem).first->second;
  children.for_each(level, [&](VertexId v) {
    if (graph.type(v) == step.type) found.push_back(tree_.place_of(v));
  });
  std::ranges::stable_sort(found, {}, [&](Place p) { return graph.id(tree_.vertex_at(p)); });
  return found;
}

}  // namespace rq
