#include "match/score/locality.hpp"
#include "match/search/counting.hpp"
#include "match/search/twins.hpp"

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

/// The longest streaks go first, until one holds all that is missing; then the shortest that does.
void order_streaks(auto& streaks, Amount wanted) {
  std::ranges::stable_sort(streaks, std::greater(),
                           [](const auto& streak) { return streak.units; });
  auto next = streaks.begin();
  for (; next != streaks.end() && next->units < wanted; ++next) wanted -= next->units;
  auto shortest = next;
  for (auto other = next; other != streaks.end() && other->units >= wanted; ++other) {
    if (other->units < shortest->units) shortest = other;
  }
  if (shortest != next) std::rotate(next, shortest, shortest + 1);
}

/// The nodes that have room, by the counts of offers.
struct NodeStreaks {
  struct Streak {
    /// The index of its first stretch.
    std::size_t first;
    Amount units;
  };
  std::vector<std::pair<WordId, Mask>> stretches;
  std::vector<Streak> streaks;
  Merit next_id = -kMostMerit;

  /// Fails if an id does not rise.
  bool add_below(Search& s, BranchId b) {
    for (WordId w = s.tree.branch(b).first_word; w < s.tree.branch(b).end_word; ++w) {
      const std::uint32_t upper = s.tree.word(w).upper;
      for (Mask rest = upper == kNone ? 0 : s.cache.counts().in(upper).offering; rest != 0;) {
        const Place place{w, lowest_bit(rest)};
        const Run& run = s.tree.run_at(place);
        const Mask stretch = run.type == kNode ? lowest_stretch(rest & run.mask) : only(place.bit);
        if (!(run.type == kNode ? add(w, stretch, run.id(place.bit))
                                : add_below(s, s.tree.branch_at(place)))) {
          return false;
        }
        rest &= ~stretch;
      }
    }
    return true;
  }

  bool add(WordId word, Mask stretch, Merit first_id) {
    if (first_id < next_id) return false;
    if (first_id > next_id) streaks.push_back({stretches.size(), 0});
    stretches.emplace_back(word, stretch);
    streaks.back().units += count_bits(stretch);
    next_id = first_id + count_bits(stretch);
    return true;
  }
};

}  // namespace

std::optional<bool> grant_consecutive_nodes(Search& s) {
  const Step& step = s.plan.top.with.front();
  const TypeFacts& nodes = s.tree.facts(kNode);
  if (!is_countable(s.plan, s.tree) || step.type != kNode || !step.scales.empty() ||
      nodes.leaves > 0 || nodes.largest != 1 || s.vacancy.is_empty_machine() ||
      !s.tentative.empty()) {
    return std::nullopt;
  }
  const Amount total = count_offers(s);
  Amount wanted = step.count.largest_within(total);
  if (wanted == 0) return false;
  NodeStreaks found;
  if (!found.add_below(s, Tree::kTop)) return std::nullopt;
  if (wanted < total) order_streaks(found.streaks, wanted);

  const Search::Mark start = s.mark();
  OfferMaker maker(s, step, 0);
  for (auto streak = found.streaks.begin(); wanted > 0; ++streak) {
    for (std::size_t i = streak->first; streak->units > 0 && wanted > 0; ++i) {
      const auto [word, stretch] = found.stretches[i];
      const Mask taken = lowest_bits(stretch, wanted);
      for (const unsigned bit : Bits{taken}) maker.offer({word, bit});
      streak->units -= count_bits(taken);
      wanted -= count_bits(taken);
    }
  }
  s.offers.resize(start.offers);
  return true;
}

void prefer_consecutive(const Search& s, std::span<Offer> offers, Amount wanted) {
  std::vector<Streak> streaks = streaks_of(s, offers);
  order_streaks(streaks, wanted);
  auto out = offers.begin();
  for (const Streak& streak : streaks) out = std::ranges::copy(streak.offers, out).out;
}

}  // namespace rq
