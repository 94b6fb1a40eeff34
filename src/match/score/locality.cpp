#include "match/score/locality.hpp"

namespace rq {
namespace {

struct Streak {
  std::vector<Offer> offers;
  Amount units = 0;
};

/// The first and the last position of an offer, counted so that neighbours differ by one and ids
/// below nodes of different ids are not neighbours.
struct Extent {
  Merit first = kMostMerit;
  Merit last = -kMostMerit;
};

/// A slot's extent is that of its first member.
Extent extent_of(const Search& s, const Offer& offer) {
  const auto position = [&](Place place) {
    return -s.ranking.merit(place, s.ranking.node_score(s.tree.parent_of(place)));
  };
  const std::span<const Pick> picks = s.picks_of(offer);
  const auto is_own = [&](const Pick& pick) {
    return pick.has_vertices() && pick.place() == offer.place;
  };
  if (std::ranges::any_of(picks, is_own)) return {position(offer.place), position(offer.place)};

  Extent extent;
  TypeId type = kNone;
  std::uint32_t depth = kNone;
  for (const Pick& pick : picks) {
    if (!pick.has_vertices()) continue;
    const std::uint32_t its_depth = s.tree.branch(s.tree.word(pick.word).parent).child_depth;
    if (its_depth < depth) {
      extent = {};
      type = s.tree.run_at(pick.place()).type;
      depth = its_depth;
    }
    if (s.tree.run_at(pick.place()).type != type) continue;
    extent.first = std::min(extent.first, position(pick.place()));
    extent.last = std::max(extent.last, position({pick.word, highest_bit(pick.mask)}));
  }
  return extent;
}

/// Lowest first. Where ids repeat, an offer continues the earliest streak that it can.
std::vector<Streak> streaks_of(const Search& s, std::span<const Offer> offers) {
  std::vector<Streak> streaks;
  std::set<std::pair<Merit, std::size_t>> by_next_position;
  for (const Offer& offer : offers) {
    const Extent extent = extent_of(s, offer);
    std::size_t index = streaks.size();
    const auto open = by_next_position.lower_bound({extent.first, 0});
    if (open != by_next_position.end() && open->first == extent.first) {
      index = open->second;
      by_next_position.erase(open);
    } else {
      streaks.emplace_back();
    }
    streaks[index].offers.push_back(offer);
    streaks[index].units = saturating_add(streaks[index].units, offer.units);
    by_next_position.emplace(extent.last + 1, index);
  }
  return streaks;
}

}  // namespace

void prefer_consecutive(const Search& s, std::span<Offer> offers, Amount wanted) {
  std::vector<Streak> streaks = streaks_of(s, offers);
  std::ranges::stable_sort(streaks, std::greater(), &Streak::units);

  // The longest streaks, until one holds all that is missing; then the shortest that does.
  auto next = streaks.begin();
  for (; next != streaks.end() && next->units < wanted; ++next) wanted -= next->units;
  auto shortest = next;
  for (auto other = next; other != streaks.end() && other->units >= wanted; ++other) {
    if (other->units < shortest->units) shortest = other;
  }
  if (shortest != next) std::rotate(next, shortest, shortest + 1);

  auto out = offers.begin();
  for (const Streak& streak : streaks) out = std::ranges::copy(streak.offers, out).out;
}

}  // namespace rq
