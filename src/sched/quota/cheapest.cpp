// Sorts the vertices of each type by what they cost, and bisects for the fewest of the cheapest
// among which the request still fits.
#include "sched/quota/cheapest.hpp"

namespace rq {
namespace {

/// The dominant share, as in DRF.
double share_of(std::span<const Amount> units, std::span<const Amount> limits) {
  double share = 0;
  for (std::size_t type = 0; type < std::min(units.size(), limits.size()); ++type) {
    if (limits[type] == kUnbounded) continue;
    share = std::max(share,
                     static_cast<double>(units[type]) / (static_cast<double>(limits[type]) + 0.5));
  }
  return share;
}

/// The types of which the choice bears on the cost, and whether the placement closes them. One
/// that it only passes through counts if it has a limit itself.
std::map<TypeId, bool> types_chosen(const Tree& tree, const Placement& placement,
                                    std::span<const Amount> limits) {
  std::map<TypeId, bool> types;
  for (const Cut& cut : placement.cuts) {
    for (const Run& run : tree.runs(cut.word)) {
      const TypeFacts& facts = tree.facts(run.type);
      const bool are_equal_leaves =
          facts.leaves == facts.vertices && facts.smallest >= facts.largest;
      if (cut.covered || are_equal_leaves || (run.mask & cut.shown) == 0) continue;
      const bool is_closed = (run.mask & cut.exclusive) != 0;
      if (is_closed || (run.type < limits.size() && limits[run.type] != kUnbounded)) {
        types[run.type] |= is_closed;
      }
    }
  }
  return types;
}

/// Empty if there is nothing to choose. Of those that are shared, the largest go furthest.
std::vector<Place> cheapest_first(const Tree& tree, TypeId type, bool is_closed,
                                  std::span<const Amount> limits) {
  std::vector<std::pair<double, Place>> costs;
  std::map<std::pair<KindId, BranchId>, double> known;
  for (WordId w = 0; w < tree.word_count(); ++w) {
    for (const Run& run : tree.runs(w)) {
      for (const unsigned bit : Bits{run.type == type ? run.mask : 0}) {
        const Place place{w, bit};
        const BranchId likeness =
            tree.is_branch(place) ? tree.likeness(tree.branch_at(place)) : kNone;
        const auto [cost, is_new] = known.try_emplace({likeness == kNone ? run.kind : 0, likeness});
        if (is_new) {
          const std::vector<Amount> units =
              units_taken(tree, {{{w, false, only(bit), only(bit)}}, {}, {}, {}});
          cost->second = is_closed ? share_of(units, limits) : -static_cast<double>(units[kCore]);
        }
        costs.emplace_back(cost->second, place);
      }
    }
  }
  std::vector<Place> places;
  if (is_closed && known.size() == 1) return places;
  std::ranges::sort(costs);
  if (is_closed && costs.front().first == costs.back().first) return places;
  for (const auto& cost : costs) places.push_back(cost.second);
  return places;
}

}  // namespace

std::optional<Placement> place_cheaply(Engine& engine, const Query& query,
                                       std::optional<Window> window,
                                       std::span<const Amount> limits) {
  std::optional<Placement> best = engine.place(query, window);
  if (!best) return best;
  const Tree& tree = engine.tree();
  const auto cost_of = [&](const Placement& one) {
    return share_of(units_taken(tree, one), limits);
  };
  std::vector<Place> avoided;
  for (const auto& [type, is_closed] : types_chosen(tree, *best, limits)) {
    const std::vector<Place> places = cheapest_first(tree, type, is_closed, limits);
    const std::size_t avoided_before = avoided.size();
    const auto keep_to_first = [&](std::size_t count) {
      avoided.resize(avoided_before);
      avoided.insert(avoided.end(), places.begin() + count, places.end());
    };
    std::size_t enough = places.size();
    for (std::size_t too_few = 0; too_few + 1 < enough;) {
      const std::size_t count = (too_few + enough) / 2;
      keep_to_first(count);
      std::optional<Placement> placement = engine.place(query, window, avoided);
      (placement ? enough : too_few) = count;
      if (placement && cost_of(*placement) <= cost_of(*best)) best = std::move(placement);
    }
    keep_to_first(enough);
  }
  return best;
}

}  // namespace rq
