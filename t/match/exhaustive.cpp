// The rules that Fluxion has too: scores, offers, grants, slots and the way down.

#include <cstdlib>
#include <set>

#include "t/match/exhaustive_search.hpp"

namespace rq::model {
namespace {

/// Gives each member of the slot in turn the largest count with which it `fits`.
template <typename Fits>
void share_ranges(Want& slot, Fits fits) {
  const Wants written = slot.with;
  for (Want& member : slot.with) member.count = Count(member.count.min());
  if (!fits()) return;
  for (std::size_t i = 0; i < written.size(); ++i) {
    const Count& allowed = written[i].count;
    for (Amount count = allowed.min() + 1; count <= allowed.max(); ++count) {
      if (allowed.largest_within(count) != count) continue;
      const Count before = std::exchange(slot.with[i].count, Count(count));
      if (fits()) continue;
      slot.with[i].count = before;
      break;
    }
  }
}

}  // namespace

Search::Search(const Question& question, const Wants& wants)
    : question_(question),
      world_(question.world),
      graph_(world_.graph()),
      ranking_(question.ranking),
      stops_early_(ranking_.stops_early && !draws(wants)) {}

Finding Search::run(Wants wants) {
  for (Want& want : wants) {
    if (!want.is_slot || !question_.reading.shares_ranges) continue;
    share_ranges(want, [&] { return grant_at_root(wants).has_value(); });
  }
  const std::optional<Takes> takes = grant_at_root(wants);
  return {takes ? std::optional(holding_of(*takes)) : std::nullopt, was_blocked_};
}

std::int64_t Search::score(VertexId v) const {
  if (ranking_.variation) {
    const auto property = graph_.properties(v).find("perf_class");
    if (property == graph_.properties(v).end()) return 1 + 9999;
    const std::int64_t perf_class = parse_integer(property->second).value_or(-1);
    return 1 + (perf_class >= 0 && perf_class <= 9999 ? perf_class : 9999);
  }
  const VertexId node = world_.node_of(world_.parent(v));
  if (!ranking_.node_centric || node == kNoVertex) return graph_.id(v) + 2;
  return graph_.id(v) + 2 + (graph_.id(node) + 2) * 10000 +
         std::abs(graph_.serial(node) % 10000 - 1);
}

void Search::rank(Offers& offers, bool are_members) const {
  const bool highest = ranking_.highest || (ranking_.variation && are_members);
  std::ranges::stable_sort(offers, {},
                           [&](const Offer& o) { return highest ? -o.score : o.score; });
}

std::vector<VertexId> Search::children_as_tried(VertexId v) const {
  std::vector<VertexId> children = world_.children(v);
  if (!stops_early_) return children;
  std::ranges::stable_sort(children, std::greater(), [&](VertexId child) {
    return std::pair(world_.weight(child), graph_.serial(child));
  });
  return children;
}

bool Search::has_enough(const Offers& offers, const Want& want) const {
  return stops_early_ && units_of(offers) >= want.count.max() && offers.size() >= ranking_.sample;
}

Amount Search::units_left(VertexId v) const {
  Amount left = world_.units_left(v, question_.window);
  for (const Take& take : aside_) left -= take.vertex == v ? take.amount : 0;
  return left;
}

bool Search::is_closed(VertexId v) const {
  return question_.is_closed(v) || std::ranges::any_of(aside_, [&](const Take& take) {
           return take.vertex == v && take.exclusive && !graph_.kind(v).divisible;
         });
}

bool Search::is_aside_below(VertexId top) const {
  return std::ranges::any_of(aside_, [&](const Take& take) {
    VertexId v = take.vertex;
    while (v != kNoVertex && v != top) v = world_.parent(v);
    return v == top;
  });
}

std::optional<Offer> Search::offer_of(VertexId v, const Want& want) {
  if (graph_.type(v) != want.type || is_closed(v) || units_left(v) <= 0) return std::nullopt;
  if (want.ids && !want.ids->contains(graph_.id(v))) return std::nullopt;
  const bool divisible = graph_.kind(v).divisible;
  if (want.exclusive && !divisible) {
    if (world_.is_held(v, question_.window) || is_aside_below(v)) return std::nullopt;
  }
  std::optional<Takes> takes = grant_with(v, want.with);
  if (!takes) return std::nullopt;
  takes->push_back({v, units_left(v), want.exclusive || divisible, want.whole && !divisible});
  const Score load = load_score(world_.node_of(v), want.type == kNode ? want.with : Wants{});
  return Offer{.units = units_left(v),
               .score = score(v) + load,
               .type = want.type,
               .first = score(v),
               .last = score(v),
               .divisible = divisible,
               .takes = std::move(*takes)};
}

/// The children's offers for an entry, or for a member of that many slots.
Offers Search::gather(VertexId v, const Want& want, Amount bundles_wanted) {
  Offers offers;
  Amount bundles = 0;
  Amount in_bundle = 0;
  for (const VertexId child : children_as_tried(v)) {
    if (stops_early_ && bundles >= bundles_wanted && offers.size() >= ranking_.sample) break;
    std::optional<Offer> offer = offer_of(child, want);
    if (!offer) continue;
    in_bundle += offer->units;
    if (in_bundle >= want.count.max()) {
      bundles += offer->divisible ? in_bundle / want.count.max() : 1;
      in_bundle = offer->divisible ? in_bundle % want.count.max() : 0;
    }
    offers.push_back(std::move(*offer));
  }
  return offers;
}

/// Removes from the ranking the best offers that cover the units, which it must have.
Offers Search::cut(Offers& ranked, Amount units) {
  Offers bundle;
  while (units > 0) {
    Offer& best = ranked.front();
    bundle.push_back(best);
    if (best.divisible && best.units > units) {
      bundle.back().units = bundle.back().takes.back().amount = units;
      best.units = best.takes.back().amount = best.units - units;
      break;
    }
    units -= best.units;
    ranked.erase(ranked.begin());
  }
  return bundle;
}

std::optional<Takes> Search::grant(Offers offers, const Want& want) {
  if (ranking_.sample > 0) {
    Offers prefix;
    for (const Offer& offer : offers) {
      if (!has_enough(prefix, want)) prefix.push_back(offer);
    }
    offers = std::move(prefix);
  }
  rank(offers);
  drop_overdrawn(offers);
  const Amount count = want.count.largest_within(units_of(offers));
  if (count == 0) return std::nullopt;
  put_runs_first(offers, count);
  return takes_of(cut(offers, count));
}

/// What a matched vertex grants to one entry of its `with`.
std::optional<Takes> Search::grant_entry(VertexId v, const Want& want) {
  if (want.drawn_from) return draw(v, want);
  if (want.on_one_node) return grant(pass(children_as_tried(v), {want})[0], want);
  if (want.is_slot) return grant_slots(v, want);
  if (world_.has_child(v, want.type)) return grant(gather(v, want), want);
  const Amount count = want.count.largest_within(free_below(v, want));
  if (count == 0) return std::nullopt;
  return takes_of(*look_through(v, {{&want, count}}));
}

std::optional<Takes> Search::grant_slots(VertexId holder, Want slot) {
  const auto try_slots = [&] { return grant(slots_at(holder, slot), slot); };
  if (question_.reading.shares_ranges) share_ranges(slot, [&] { return try_slots().has_value(); });
  return try_slots();
}

/// Grants the entries in the order listed, each on what those before it have left.
template <typename Grant>
std::optional<Takes> Search::grant_in_turn(const Wants& wants, Grant grant_one) {
  Aside aside(*this);
  Takes all;
  for (const Want& want : wants) {
    const std::optional<Takes> takes = grant_one(want);
    if (!takes) {
      was_blocked_ |= !all.empty() && are_side_by_side(wants, question_.flexible);
      return std::nullopt;
    }
    aside.add(*takes);
    append(all, *takes);
  }
  return all;
}

std::optional<Takes> Search::grant_with(VertexId v, const Wants& wants) {
  if (are_shapes(wants)) return grant(pack(v, wants, stock_for(v, wants)), wants.front());
  return grant_in_turn(wants, [&](const Want& want) { return grant_entry(v, want); });
}

bool Search::looks_through(VertexId holder, const Want& slot) const {
  return std::ranges::any_of(slot.with, [&](const Want& member) {
    return !member.drawn_from && !world_.has_child(holder, member.type);
  });
}

Offers Search::slots_at(VertexId holder, const Want& slot) {
  const VertexId node = world_.node_of(holder);
  if (slot.constraint != nullptr && !slot.constraint->admits(graph_, node)) return {};
  Takes drawn;
  for (const Want& member : slot.with) {
    const std::optional<Takes> takes = member.drawn_from ? draw(holder, member) : Takes();
    if (!takes) return {};
    append(drawn, *takes);
  }
  Offers slots = looks_through(holder, slot) ? slots_through(holder, slot, drawn)
                                             : slots_cut(holder, slot, drawn);
  if (!ranking_.is_by_load() || node == kNoVertex) return slots;
  for (Amount i = 0; i < std::ssize(slots); ++i) {
    slots[i].score = load_score(node, slot.with, ranking_.spreads ? i + 1 : 1);
  }
  return slots;
}

Offers Search::slots_cut(VertexId holder, const Want& slot, const Takes& drawn) {
  std::vector<Offers> rankings;
  std::vector<Amount> counts;
  bool cuts_no_surplus = ranking_.locality;
  for (const Want& member : slot.with) {
    if (member.drawn_from) continue;
    rankings.push_back(gather(holder, member, slot.count.max()));
    rank(rankings.back(), true);
    counts.push_back(member.count.largest_within(units_of(rankings.back())));
    cuts_no_surplus |= std::ranges::any_of(graph_.kinds(), [&](const Kind& kind) {
      return kind.type == member.type && kind.divisible;
    });
    put_runs_first(rankings.back(), saturating_multiply(counts.back(), slot.count.max()));
  }
  for (Offers slots;;) {
    if (cuts_no_surplus && units_of(slots) == slot.count.max()) return slots;
    Offers members;
    for (std::size_t i = 0; i < rankings.size(); ++i) {
      if (counts[i] == 0 || units_of(rankings[i]) < counts[i]) return slots;
      Offers bundle = cut(rankings[i], counts[i]);
      for (Offer& later : std::span(bundle).subspan(1)) {
        if (later.divisible) later.score = 0;
      }
      append(members, bundle);
    }
    slots.push_back(slot_of(members));
    append(slots.back().takes, drawn);
  }
}

bool Search::is_holder(VertexId v, const Want& slot) const {
  if (!slot.on_one_node && !looks_through(v, slot)) return true;
  return (slot.on_one_node || question_.reading.nodes_hold) && graph_.type(v) == kNode &&
         std::ranges::all_of(slot.with, [&](const Want& member) {
           return member.drawn_from || world_.has_below(v, member.type);
         });
}

/// What these siblings offer, or hand on, for each of the entries.
std::vector<Offers> Search::pass(const std::vector<VertexId>& siblings, const Wants& wants) {
  std::vector<Offers> found(wants.size());
  const auto is_done = [&](const Want& w) { return has_enough(found[&w - wants.data()], w); };
  for (const VertexId v : siblings) {
    if (std::ranges::all_of(wants, is_done)) break;
    if (is_closed(v)) continue;
    const auto want = std::ranges::find_if(wants, [&](const Want& w) {
      return w.is_slot ? is_holder(v, w) : w.type == graph_.type(v);
    });
    if (want == wants.end()) {
      const std::vector<Offers> below = pass(children_as_tried(v), wants);
      for (std::size_t i = 0; i < wants.size(); ++i) append(found[i], below[i]);
    } else if (want->is_slot) {
      append(found[want - wants.begin()], slots_at(v, *want));
    } else if (std::optional<Offer> offer = is_done(*want) ? std::nullopt : offer_of(v, *want)) {
      found[want - wants.begin()].push_back(std::move(*offer));
    }
  }
  return found;
}

std::optional<Takes> Search::grant_at_root(const Wants& wants) {
  if (are_side_by_side(wants, question_.flexible)) {
    return grant_in_turn(
        wants, [&](const Want& want) { return grant(pass({world_.root()}, {want})[0], want); });
  }
  const std::vector<Offers> found = pass({world_.root()}, wants);
  return grant_in_turn(wants,
                       [&](const Want& want) { return grant(found[&want - wants.data()], want); });
}

Holding Search::holding_of(const Takes& takes) const {
  Holding holding;
  std::set<VertexId> wholes;
  for (const Take& take : takes) {
    if (take.exclusive) holding[take.vertex] += take.amount;
    if (take.whole) wholes.insert(take.vertex);
    const VertexId node = world_.node_of(take.vertex);
    if (ranking_.whole_nodes && node != kNoVertex) wholes.insert(node);
  }
  for (const VertexId whole : wholes) {
    for (const VertexId v : world_.subtree(whole)) holding[v] = world_.size(v);
  }
  return holding;
}

bool Question::is_closed(VertexId v) const {
  const Graph& graph = world.graph();
  const TypeId type = graph.type(v);
  if (graph.is_down(v) || world.units_left(v, window) <= 0) return true;
  if (type == kNode && ranking.whole_nodes && world.is_held(v, window)) return true;
  return (type == kNode || type == kStorageNode) && constraint != nullptr &&
         !constraint->admits(graph, v);
}

bool draws(const Wants& wants) {
  return std::ranges::any_of(wants, [](const Want& w) { return w.drawn_from || draws(w.with); });
}

Finding search(const Question& question, const Wants& wants) {
  return Search(question, wants).run(wants);
}

bool are_side_by_side(const Wants& wants, bool flexible) {
  const auto slots = std::ranges::count_if(wants, &Want::is_slot);
  if (slots > 1) return !flexible;
  std::set<TypeId> types;
  for (const Want& want : wants) {
    for (const Want& entry : want.is_slot ? std::span(want.with) : std::span(&want, 1)) {
      if (!types.insert(entry.type).second) return true;
    }
  }
  return false;
}

}  // namespace rq::model
