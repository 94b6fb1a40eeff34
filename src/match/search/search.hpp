// The state of one depth-first search, and the calls that run it.
#pragma once

#include <functional>

#include "match/cache/search_cache.hpp"
#include "match/search/draws.hpp"
#include "match/search/vacancy.hpp"

namespace rq {

class Lessons;

/// What a match cost, over all the starts that it tried.
struct Effort {
  /// Vertices looked at, and those among them that had something to offer.
  std::uint64_t preorder_visits = 0;
  std::uint64_t postorder_visits = 0;
  /// Of the first, those that were spared by copying a twin's offer.
  std::uint64_t copied_visits = 0;
  std::uint64_t searches = 0;
  std::uint64_t backtracking_steps = 0;
  /// Backtracking ran out of steps, so that a failure proves nothing.
  bool gave_up = false;

  void count_taken(Amount leaves) {
    preorder_visits += leaves;
    postorder_visits += leaves;
  }
};

/// What bounds have shown of a window before it is searched. Both are as in Search.
struct Hints {
  std::span<const Mask> hopeless = {};
  bool is_narrow = false;
};

/// What searches keep between them so as not to allocate.
struct Workspace {
  Workspace(const Ledger& of, const Rules& rules)
      : ledger(of),
        policy(rules.policy),
        ranking(of.tree(), rules.policy),
        tentative(of.tree()),
        draws(of.tree()) {
    if (!policy.stops_early || !rules.auxiliary.empty()) classes.emplace(of.tree(), ranking);
  }

  const Ledger& ledger;
  const Policy& policy;
  Ranking ranking;
  /// For the policies that rank the whole machine.
  std::optional<EquivalenceClasses> classes;
  Tentative tentative;
  Draws draws;
  std::vector<Pick> picks;
  std::vector<Offer> offers;
  Effort effort;
};

/// One try at placing one plan in one window.
///
/// `picks` and `offers` are stacks. A function that succeeds leaves its result on top of them, and
/// one that fails leaves them as they were.
struct Search {
  Search(Workspace& workspace, const Plan& for_plan, SearchCache& of_plan, Rejections& rejections,
         std::optional<Window> window);

  /// The heights of the stacks.
  struct Mark {
    std::uint32_t picks;
    std::uint32_t offers;
  };
  Mark mark() const {
    return {static_cast<std::uint32_t>(picks.size()), static_cast<std::uint32_t>(offers.size())};
  }
  void rewind(Mark to) {
    picks.erase(picks.begin() + to.picks, picks.end());
    offers.erase(offers.begin() + to.offers, offers.end());
  }
  void push_pick(const Step& step, WordId word, Mask mask, Amount amount, Pick::Hold hold) {
    picks.push_back({mask, amount, word, hold, step.depth, step.entry});
  }
  std::span<Offer> offers_since(Mark m) { return std::span(offers).subspan(m.offers); }
  std::span<const Pick> picks_since(Mark m) const { return std::span(picks).subspan(m.picks); }
  std::span<const Pick> picks_of(const Offer& offer) const {
    return {picks.data() + offer.first_pick, picks.data() + offer.end_pick};
  }

  /// The children in the part that are not known to fail.
  Mask not_failed(const Part& part) const {
    const bool is_known = memory.hopeless != nullptr && part.upper != kNone;
    return is_known ? part.mask & ~memory.hopeless[part.upper] : part.mask;
  }
  void note_failed(WordId word, Mask mask) {
    const Word& w = tree.word(word);
    if (memory.failed != nullptr && w.upper != kNone && tentative.size() == memory.lasting_picks) {
      memory.failed[w.upper] |= mask & w.branches;
    }
  }

  /// Whether the search may go through an open branch to what lies below it.
  bool may_pass(const Branch& branch) const {
    return std::ranges::find(plan.whole_types, branch.type) == plan.whole_types.end() ||
           vacancy.unbooked_below(branch);
  }

  const Tree& tree;
  const Policy& policy;
  const Ledger& ledger;
  const Holds& holds;
  const Weights& weights;
  const Plan& plan;
  SearchCache& cache;
  Ranking& ranking;
  const std::optional<EquivalenceClasses>& classes;
  Tentative& tentative;
  Draws& draws;
  std::vector<Pick>& picks;
  std::vector<Offer>& offers;
  Effort& effort;
  Vacancy vacancy;
  Tentative::Scope detours;
  /// Failures are read from the cache and written to it.
  bool caches;
  /// Children are tried by weight, and gathering stops when there is enough.
  bool stops_early;
  /// Every offer must be seen before any is chosen.
  bool needs_all_offers;
  /// So little is free that gathering all of it beats looking for the best first.
  bool is_narrow = false;
  /// What is known to fail.
  struct Memory {
    /// By upper word, or null: the branches that need no visit, and where to add one.
    const Mask* hopeless = nullptr;
    Mask* failed = nullptr;
    /// How much of `tentative` stays taken for as long as those failures are kept.
    std::size_t lasting_picks = 0;
    /// Null unless an entry like this one has been placed before it.
    Lessons* lessons = nullptr;
  } memory;
};

/// Places the whole plan, leaving its picks on the stack.
bool place_plan(Search& s);

/// The same for a copy of the plan's top that has been given other counts or fewer draws.
bool place_variant(Search& s, const Step& top);

/// Fixes each range in turn at the largest count with which `place` succeeds, the later ones being
/// at their least, and leaves that placement on the stack. Fails if even the least counts do.
bool maximize_counts(Search& s, std::span<Count* const> ranges, const std::function<bool()>& place);

/// Appends the steps' counts that are ranges.
void add_ranges_of(std::vector<Step>& steps, std::vector<Count*>& ranges);

}  // namespace rq
