#include "match/search/search.hpp"

#include "match/score/locality.hpp"
#include "match/search/drawing.hpp"
#include "match/search/from_root.hpp"
#include "match/search/loose_leaves.hpp"

namespace rq {
namespace {

bool place_entries(Search& s, const Step& top, bool counts_are_the_plans) {
  const bool is_local = s.policy.basis == Policy::Basis::kLocality;
  if (is_local && counts_are_the_plans) {
    if (const std::optional<bool> granted = grant_consecutive_nodes(s)) return *granted;
  }
  if (is_for_loose_leaves(s, top)) return grant_loose_leaves(s, top.with.front());
  const bool draws_lazily = top.with.size() == 1 && s.policy.sample == 0 && !s.policy.by_load();
  const bool ranks_lazily = !s.stops_early && !is_local && !s.is_narrow &&
                            (!s.plan.draws || draws_lazily) && counts_are_the_plans &&
                            !(s.vacancy.is_empty_machine() && s.plan.monotone);
  const auto place_alone = [&](const Step& step, const Count& count) {
    if (ranks_lazily) return grant_best_first(s, top, step, count);
    return grant_from_root(s, {&step, 1}, {&count, 1});
  };
  if (top.with_competes) {
    return grant_side_by_side(s, Tree::kTop, top.with, place_alone).has_value();
  }
  if (top.with.size() == 1) return place_alone(top.with[0], top.with[0].count).has_value();

  if (ranks_lazily) {
    return std::ranges::all_of(
        top.with, [&](const Step& step) { return place_alone(step, step.count).has_value(); });
  }
  std::vector<Count> counts;
  for (const Step& step : top.with) counts.push_back(step.count);
  return grant_from_root(s, top.with, counts).has_value();
}

bool place_top(Search& s, const Step& top, bool counts_are_the_plans) {
  const Search::Mark start = s.mark();
  if (place_entries(s, top, counts_are_the_plans) &&
      (!s.plan.draws ||
       (add_draws(s, s.tree.branch(Tree::kTop).place, top, start) && settle_draws(s, start)))) {
    return true;
  }
  s.rewind(start);
  return false;
}

void find_ranged_draws(Step& step, std::vector<Count*>& found) {
  for (Step& draw : step.draws) {
    if (!draw.count.is_fixed()) found.push_back(&draw.count);
  }
  for (Step& below : step.with) find_ranged_draws(below, found);
  for (Step& shape : step.shapes) find_ranged_draws(shape, found);
}

/// The ranges that no single vertex can settle, since they are shared across the machine.
std::vector<Count*> machine_wide_ranges(const Plan& plan, Step& top) {
  std::vector<Count*> ranges;
  for (Step& step : top.with) {
    if (plan.slots_share_ranges && step.is_slot()) add_ranges_of(step.with, ranges);
  }
  find_ranged_draws(top, ranges);
  return ranges;
}

}  // namespace

Search::Search(Workspace& workspace, const Plan& for_plan, SearchCache& of_plan,
               Rejections& rejections, std::optional<Window> window)
    : tree(workspace.ledger.tree()),
      policy(workspace.policy),
      ledger(workspace.ledger),
      holds(workspace.ledger.holds()),
      weights(workspace.ledger.weights()),
      plan(for_plan),
      cache(of_plan),
      ranking(workspace.ranking),
      classes(workspace.classes),
      tentative(workspace.tentative),
      draws(workspace.draws),
      picks(workspace.picks),
      offers(workspace.offers),
      effort(workspace.effort),
      vacancy(workspace.ledger, window, rejections, tentative),
      detours(tentative),
      caches(plan.offers_are_monotone && vacancy.starts_now()),
      stops_early(policy.stops_early && !plan.draws),
      needs_all_offers(plan.draws || policy.basis == Policy::Basis::kLocality) {
  picks.clear();
  offers.clear();
  draws.clear();
  for (const Place place : plan.detours) tentative.rule_out(place);
  if (caches) memory.hopeless = memory.failed = cache.prepare(ledger, *window, plan.draws);
}

bool place_plan(Search& s) {
  if (!s.plan.slots_share_ranges && !s.plan.draws_vary) return place_top(s, s.plan.top, true);

  Step top = s.plan.top;
  const std::vector<Count*> ranges = machine_wide_ranges(s.plan, top);
  if (ranges.empty()) return place_top(s, s.plan.top, true);
  return maximize_counts(s, ranges, [&] { return place_variant(s, top); });
}

bool place_variant(Search& s, const Step& top) { return place_top(s, top, false); }

bool maximize_counts(Search& s, std::span<Count* const> ranges,
                     const std::function<bool()>& place) {
  const Search::Mark start = s.mark();
  const auto fits = [&] {
    const bool placed = place();
    s.rewind(start);
    return placed;
  };

  std::vector<Count> allowed;
  for (Count* range : ranges) {
    allowed.push_back(*range);
    *range = Count(range->min());
  }
  if (!fits()) return false;

  for (std::size_t i = 0; i < ranges.size(); ++i) {
    // Doubling until a count fails, and bisecting after that, copes with a range that has no end.
    Amount good = allowed[i].min();
    Amount limit = allowed[i].max();
    while (allowed[i].largest_within(limit) > allowed[i].largest_within(good)) {
      const Amount next = good + std::min(good, divide_rounding_up(limit - good, 2));
      *ranges[i] = Count(allowed[i].largest_within(next));
      if (ranges[i]->min() <= good || fits()) {
        good = next;
      } else {
        limit = ranges[i]->min() - 1;
      }
    }
    *ranges[i] = Count(allowed[i].largest_within(good));
  }
  return place();
}

void add_ranges_of(std::vector<Step>& steps, std::vector<Count*>& ranges) {
  for (Step& step : steps) {
    if (!step.count.is_fixed()) ranges.push_back(&step.count);
  }
}

}  // namespace rq
