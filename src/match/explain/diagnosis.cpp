#include "match/explain/diagnosis.hpp"

#include "match/search/drawing.hpp"
#include "match/search/look_through.hpp"
#include "match/search/slots.hpp"

namespace rq {
namespace {

using Scopes = std::vector<BranchId>;

/// Calls `enter(b)` for the branch and each open one below it, until that returns false.
template <typename Enter>
void walk_open(const Search& s, BranchId b, const Enter& enter) {
  if (!enter(b)) return;
  for (WordId w = s.tree.branch(b).first_word; w < s.tree.branch(b).end_word; ++w) {
    for (const unsigned bit : Bits{s.tree.word(w).branches & ~s.vacancy.closed(w)}) {
      const BranchId child = s.tree.branch_at({w, bit});
      if (s.may_pass(s.tree.branch(child))) walk_open(s, child, enter);
    }
  }
}

/// The vertices below the scopes that the step could match, if what lies below them allowed.
Scopes candidates_for(const Search& s, const Scopes& scopes, const Step& step) {
  Scopes found;
  for (const BranchId scope : scopes) {
    walk_open(s, scope, [&](BranchId b) {
      const Branch& branch = s.tree.branch(b);
      if (b == scope || branch.type != step.type) return true;
      const bool has_id = !step.ids || step.ids->contains(s.tree.graph().id(branch.vertex));
      if (has_id && (!step.exclusive || s.vacancy.idle_below(branch))) found.push_back(b);
      return false;
    });
  }
  return found;
}

std::optional<Shortfall> in_entries(Search& s, const Scopes& scopes, const Step& parent);

/// If nothing offers the step at all, the cause lies deeper.
Shortfall deepen(Search& s, const Scopes& scopes, const Shortfall& shortfall) {
  if (shortfall.most > 0 || shortfall.step->with.empty()) return shortfall;
  const Scopes candidates = candidates_for(s, scopes, *shortfall.step);
  return in_entries(s, candidates, *shortfall.step).value_or(shortfall);
}

/// Why none of the scopes can grant the parent's `with`; empty if there are no scopes.
std::optional<Shortfall> in_entries(Search& s, const Scopes& scopes, const Step& parent) {
  if (scopes.empty()) return std::nullopt;
  const TypeId scope_type = s.tree.branch(scopes.front()).type;
  for (const Step& entry : parent.with) {
    if (entry.is_optional) continue;
    Shortfall shortfall{&entry, entry.count.min(), 0, scope_type};
    for (const BranchId scope : scopes) {
      const Amount offered = entry.is_slot() ? slots_of(s, scope, entry, shortfall.needed)
                                             : units_offered(s, scope, entry);
      shortfall.most = std::max(shortfall.most, offered);
      if (shortfall.most >= shortfall.needed) break;
    }
    if (shortfall.most >= shortfall.needed) continue;
    if (!entry.is_slot()) return deepen(s, scopes, shortfall);
    if (entry.on_one_node && scope_type != kNode) return shortfall;
    return shortfall.most == 0 && entry.shapes.empty() ? in_entries(s, scopes, entry) : shortfall;
  }
  return Shortfall{.step = &parent, .scope = scope_type, .together = true};
}

/// For an entry that is reached by passing through from the scope.
std::optional<Shortfall> in_passing(Search& s, BranchId scope, const Step& step, Amount needed) {
  Shortfall shortfall{&step, needed, 0, s.tree.branch(scope).type};
  Scopes holders;
  walk_open(s, scope, [&](BranchId b) {
    if (step.is_slot() && holds_slot(s, b, step)) {
      const Place place = s.tree.branch(b).place;
      if (step.rejections && has(step.rejections->in(place.word), place.bit)) return false;
      holders.push_back(b);
      shortfall.most = saturating_add(shortfall.most, slots_of(s, b, step, needed));
      return false;
    }
    if (b != scope && s.tree.branch(b).type == step.type) return false;
    if (!step.is_slot() && s.tree.group(b, step.type) != nullptr) {
      shortfall.most = saturating_add(shortfall.most, units_offered(s, b, step));
    }
    return shortfall.most < needed;
  });
  if (shortfall.most >= needed) return std::nullopt;
  if (!step.is_slot()) return deepen(s, {scope}, shortfall);
  if (shortfall.most > 0 || !step.shapes.empty()) return shortfall;
  if (holders.empty() && step.rejections) return shortfall;
  return in_entries(s, holders.empty() ? Scopes{scope} : holders, step);
}

/// The level with the least left for a draw, among those above the picks.
void find_tightest_level(Search& s, const Step& step, std::optional<Shortfall>& tightest) {
  for (const Step& below : step.with) find_tightest_level(s, below, tightest);
  for (const Step& shape : step.shapes) find_tightest_level(s, shape, tightest);
  for (const Step& draw : step.draws) {
    if (!tightest) tightest = Shortfall{&draw, draw.count.min()};
    for (const VertexId level : levels_above_picks(s, draw.subsystem, {0, 0})) {
      const std::span<const Place> pools = s.draws.pools_at(level, draw);
      if (pools.empty()) continue;
      const Shortfall here{&draw, draw.count.min(), units_left(s, pools, draw), kNone, false,
                           level};
      if (tightest->level == kNoVertex ||
          Merit{here.most} * tightest->needed < Merit{tightest->most} * here.needed) {
        tightest = here;
      }
    }
  }
}

/// If the request fits but for what it draws.
std::optional<Shortfall> in_draws(Search& s) {
  Step top = s.plan.top;
  keep_draws(top, kNone);
  std::optional<Shortfall> tightest;
  if (place_variant(s, top)) find_tightest_level(s, s.plan.top, tightest);
  s.rewind({0, 0});
  return tightest;
}

}  // namespace

Amount slots_of(Search& s, BranchId holder, const Step& slot, Amount wanted) {
  const Search::Mark start = s.mark();
  offer_slots(s, holder, slot, wanted);
  const auto slots = static_cast<Amount>(s.offers_since(start).size());
  s.rewind(start);
  return slots;
}

Shortfall find_shortfall(Search& s) {
  if (const auto shortfall = s.plan.draws ? in_draws(s) : std::nullopt) return *shortfall;
  for (const Step& step : s.plan.top.with) {
    if (step.is_optional) continue;
    if (const auto shortfall = in_passing(s, Tree::kTop, step, step.count.min())) return *shortfall;
  }
  return {.step = &s.plan.top, .together = true};
}

Shortfall find_shortfall_at(Search& s, BranchId vertex, const Step& step) {
  return *in_entries(s, {vertex}, step);
}

std::optional<Shortfall> find_lack_below(Search& s, BranchId scope, const Step& step) {
  return in_passing(s, scope, step, 1);
}

bool would_offer(Search& s, Place place, const Step& step) {
  const Search::Mark start = s.mark();
  const bool offers =
      !has(s.vacancy.unmatchable(place.word, step), place.bit) && make_offer(s, place, step, 0);
  s.rewind(start);
  return offers;
}

void keep_draws(Step& step, TypeId type) {
  std::erase_if(step.draws, [&](const Step& draw) { return draw.type != type; });
  for (Step& below : step.with) keep_draws(below, type);
  for (Step& shape : step.shapes) keep_draws(shape, type);
}

}  // namespace rq
