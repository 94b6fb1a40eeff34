// Backtracking over sibling entries that compete for the same vertices.
#include <numeric>
#include <set>

#include "base/sorting.hpp"
#include "match/plan/analysis.hpp"
#include "match/search/from_root.hpp"
#include "match/search/like_entries.hpp"

namespace rq {
namespace {

/// For one match, over all the starts that it tries.
constexpr std::uint64_t kMaxBacktrackingSteps = 5000;

Amount open_units_below(const Search& s, BranchId b, TypeId type) {
  Amount units = 0;
  for (WordId w = s.tree.branch(b).first_word; w < s.tree.branch(b).end_word; ++w) {
    const Word& word = s.tree.word(w);
    const Mask open = word.all & ~s.vacancy.closed(w);
    for (const Run& run : s.tree.runs(w)) {
      if (run.type == type) units += s.vacancy.units_in(w, run, open);
    }
    for (const unsigned bit : Bits{open & word.branches}) {
      units += open_units_below(s, s.tree.branch_at({w, bit}), type);
    }
  }
  return units;
}

using Siblings = std::vector<const Step*>;

class Solver {
 public:
  Solver(Search& s, BranchId scope, const Siblings& steps, const GrantOne& grant_one)
      : s_(s), scope_(scope), steps_(steps), grant_one_(grant_one), order_(steps.size()) {
    for (const Step* step : steps) counts_.push_back(step->count);
  }

  Granted grant() {
    std::iota(order_.begin(), order_.end(), 0);
    const std::size_t placed = place_in_order();
    if (placed == steps_.size()) return merit_;
    if (placed == 0) return std::nullopt;

    std::vector<Count*> ranges;
    for (Count& count : counts_) {
      if (!count.is_fixed()) ranges.push_back(&count);
    }
    const bool fits =
        ranges.empty() ? solve() : maximize_counts(s_, ranges, [&] { return solve(); });
    return fits ? Granted(merit_) : std::nullopt;
  }

 private:
  /// Returns how many entries could be placed, and keeps them only if that is all.
  std::size_t place_in_order() {
    const Search::Mark start = s_.mark();
    const Tentative::Scope scope(s_.tentative);
    merit_ = 0;
    LikeEntries like_entries(s_);
    for (std::size_t placed = 0; placed < order_.size(); ++placed) {
      const Step& step = *steps_[order_[placed]];
      const LikeEntries::Turn turn(like_entries, step);
      const Search::Mark own = s_.mark();
      const Granted granted = grant_one_(step, counts_[order_[placed]]);
      if (!granted) {
        s_.rewind(start);
        return placed;
      }
      merit_ += *granted;
      s_.tentative.take(s_.picks_since(own));
    }
    return order_.size();
  }

  /// For fixed counts.
  bool solve() {
    std::iota(order_.begin(), order_.end(), 0);
    for (std::size_t tries = 0; tries <= steps_.size(); ++tries) {
      const std::size_t placed = place_in_order();
      if (placed == steps_.size()) return true;
      if (tries == 0 && (placed == 0 || !is_there_enough())) return false;
      if (placed == 0) {
        s_.effort.gave_up |= wastes_pools(*steps_[order_[0]]);
        return false;
      }
      std::rotate(order_.begin(), order_.begin() + placed, order_.begin() + placed + 1);
    }
    if (!are_there_enough_vertices()) return false;
    merit_ = 0;
    ruled_out_.assign(steps_.size(), {});
    if (backtrack(0, counts_[order_[0]].min())) return true;
    s_.effort.gave_up |=
        std::ranges::any_of(steps_, [&](const Step* step) { return takes_unequal_pools(*step); });
    return false;
  }

  /// Those could be grouped in more ways than are tried.
  bool takes_unequal_pools(const Step& step) const {
    const auto takes = [&](const Step& member) { return takes_unequal_pools(member); };
    if (step.is_slot()) {
      return std::ranges::any_of(step.with, takes) || std::ranges::any_of(step.shapes, takes);
    }
    const TypeFacts& facts = s_.tree.facts(step.type);
    return facts.smallest < facts.largest && !facts.any_divisible;
  }

  /// Whether slots that do not fit by themselves might, if a holder's pools were grouped otherwise.
  bool wastes_pools(const Step& step) {
    const auto is_uneven = [&](const Step& member) {
      return takes_unequal_pools(member) && !s_.tree.facts(member.type).all_groups_even;
    };
    if (!step.is_slot() || std::ranges::none_of(step.with, is_uneven)) return false;
    const Search::Mark start = s_.mark();
    const bool one_fits = grant_one_(step, Count(1)).has_value();
    s_.rewind(start);
    return one_fits;
  }

  bool is_there_enough() const {
    std::vector<Demand> demands;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      add_demands(demands, *steps_[i], counts_[i].min(), s_.tree);
    }
    return std::ranges::all_of(demands, [&](const Demand& demand) {
      return open_units_below(s_, scope_, demand.type) >= demand.units;
    });
  }

  /// Hall's condition for all the entries together, where each wants its own vertices of one type,
  /// such as nodes. Short of it, backtracking would try every way to share out too few.
  bool are_there_enough_vertices() {
    const TypeId type = steps_.front()->type;
    Amount wanted = 0;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = *steps_[i];
      const bool counts_vertices = !step.is_slot() && is_placed_singly(step) && step.scales.empty();
      if (!counts_vertices || step.type != type) return true;
      wanted = saturating_add(wanted, counts_[i].min());
    }
    if (s_.tree.nests(type, type)) return true;
    const Search::Mark start = s_.mark();
    std::set<Place> offering;
    for (const Step* step : steps_) {
      gather_passing_through(s_, scope_, *step, wanted);
      for (const Offer& offer : s_.offers_since(start)) offering.insert(offer.place);
      s_.rewind(start);
      if (std::ssize(offering) >= wanted) return true;
    }
    return false;
  }

  /// Places `missing` more of the entry at that position in the order, and all the later entries.
  bool backtrack(std::size_t position, Amount missing) {
    if (missing == 0) {
      return ++position == order_.size() || backtrack(position, counts_[order_[position]].min());
    }
    if (++s_.effort.backtracking_steps > kMaxBacktrackingSteps) {
      s_.effort.gave_up = true;
      return false;
    }
    if (!rest_fit_alone(position, missing)) return false;

    const Step& step = *steps_[order_[position]];
    const Amount part = is_placed_singly(step) ? 1 : missing;
    const Search::Mark start = s_.mark();
    const Granted granted = grant_avoiding(position, part);
    if (!granted) return false;
    {
      const Tentative::Scope scope(s_.tentative);
      s_.tentative.take(s_.picks_since(start));
      if (backtrack(position, missing - part)) {
        merit_ += *granted;
        return true;
      }
    }

    // The entry's units are alike, so what this one must avoid, the later ones must too.
    const std::vector<Place> choices = choices_in(step, s_.picks_since(start));
    s_.rewind(start);
    for (const Place choice : choices) {
      ruled_out_[position].push_back(choice);
      if (backtrack(position, missing)) return true;
      ruled_out_[position].pop_back();
    }
    return false;
  }

  bool rest_fit_alone(std::size_t position, Amount missing) {
    const Search::Mark start = s_.mark();
    for (std::size_t i = position; i < order_.size(); ++i) {
      if (!grant_avoiding(i, i == position ? missing : counts_[order_[i]].min())) return false;
      s_.rewind(start);
    }
    return true;
  }

  Granted grant_avoiding(std::size_t position, Amount count) {
    const Tentative::Scope scope(s_.tentative);
    for (const Place place : ruled_out_[position]) s_.tentative.rule_out(place);
    return grant_one_(*steps_[order_[position]], Count(count));
  }

  bool is_placed_singly(const Step& step) const {
    if (step.is_slot()) return true;
    const TypeFacts& facts = s_.tree.facts(step.type);
    return facts.largest == 1 && facts.leaves < facts.vertices;
  }

  /// The vertices whose choice could matter to another entry: those that the entry itself took,
  /// or, for leaves that are all alike, their parent.
  std::vector<Place> choices_in(const Step& step, std::span<const Pick> picks) const {
    std::vector<Place> choices;
    for (const Pick& pick : picks) {
      if (!pick.has_vertices()) continue;
      const TypeId type = s_.tree.run_at(pick.place()).type;
      if (!takes_itself(step, type)) continue;
      const BranchId parent = s_.tree.word(pick.word).parent;
      if (s_.tree.is_branch(pick.place()) || !s_.tree.group(parent, type)->even ||
          std::ranges::any_of(steps_, [&](const Step* one) { return names_ids(*one, type); })) {
        for (const unsigned bit : Bits{pick.mask}) choices.push_back({pick.word, bit});
      } else if (parent != scope_) {
        choices.push_back(s_.tree.branch(parent).place);
      }
    }
    sort_without_repeats(choices);
    return choices;
  }

  static bool takes_itself(const Step& step, TypeId type) {
    const auto member_takes = [&](const Step& member) { return takes_itself(member, type); };
    if (!step.is_slot()) return step.type == type;
    return std::ranges::any_of(step.with, member_takes) ||
           std::ranges::any_of(step.shapes, member_takes);
  }

  static bool names_ids(const Step& step, TypeId type) {
    return (step.type == type && step.ids) ||
           std::ranges::any_of(step.with,
                               [&](const Step& below) { return names_ids(below, type); });
  }

  Search& s_;
  BranchId scope_;
  const Siblings& steps_;
  const GrantOne& grant_one_;
  std::vector<Count> counts_;
  std::vector<std::size_t> order_;
  /// By position in the order.
  std::vector<std::vector<Place>> ruled_out_;
  Merit merit_ = 0;
};

}  // namespace

Granted grant_side_by_side(Search& s, BranchId scope, std::span<const Step> steps,
                           const GrantOne& grant_one) {
  Siblings entries;
  for (const Step& step : steps) entries.push_back(&step);
  const auto grant_entries = [&] { return Solver(s, scope, entries, grant_one).grant(); };
  if (const Granted granted = grant_entries()) return granted;
  if (std::erase_if(entries, [](const Step* step) { return step->is_optional; }) == 0) {
    return std::nullopt;
  }

  const Search::Mark start = s.mark();
  if (!grant_entries()) return std::nullopt;
  for (const Step& step : steps) {
    if (!step.is_optional) continue;
    s.rewind(start);
    const auto added = entries.insert(std::ranges::upper_bound(entries, &step), &step);
    if (!grant_entries()) entries.erase(added);
  }
  s.rewind(start);
  // Trying the others may have used up the steps that these needed.
  s.effort.backtracking_steps = 0;
  return grant_entries();
}

}  // namespace rq
