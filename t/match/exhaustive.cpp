#include "t/match/exhaustive.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <span>

namespace rq::model {
namespace {

struct Take {
  VertexId vertex;
  Amount amount;
  bool exclusive;
  bool whole;
};
using Takes = std::vector<Take>;

struct Offer {
  Amount units = 1;
  std::int64_t score = 1;
  std::int64_t id = 0;
  /// It is one divisible pool, of which any part may be taken.
  bool divisible = false;
  Takes takes = {};
};
using Offers = std::vector<Offer>;

/// So many units of an entry.
struct Demand {
  const Want* want;
  Amount units;
};

template <typename Item>
void append(std::vector<Item>& to, const std::vector<Item>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

Amount units_of(const Offers& offers) {
  Amount units = 0;
  for (const Offer& offer : offers) units += offer.units;
  return units;
}

Takes takes_of(const Offers& offers) {
  Takes takes;
  for (const Offer& offer : offers) append(takes, offer.takes);
  return takes;
}

Offer slot_of(const Offers& members) {
  Offer slot{.id = members.empty() ? 0 : members.front().id, .takes = takes_of(members)};
  for (const Offer& member : members) slot.score += member.score;
  return slot;
}

bool draws(const Wants& wants) {
  return std::ranges::any_of(wants, [](const Want& w) { return w.drawn_from || draws(w.with); });
}

/// Gives each member of the slot in turn the largest count with which it `fits`.
template <typename Fits>
void share_ranges(Want& slot, Fits fits) {
  const Wants written = slot.with;
  for (Want& member : slot.with) member.count = Count(member.count.min());
  if (!fits()) return;
  for (std::size_t i = 0; i < written.size(); ++i) {
    const Count& allowed = written[i].count;
    for (Amount count = allowed.min() + 1; count <= allowed.max(); ++count) {
      const Count before = std::exchange(slot.with[i].count, Count(count));
      const bool fitted = fits();
      if (!fitted || allowed.largest_within(count) != count) slot.with[i].count = before;
      if (!fitted) break;
    }
  }
}

class Search {
 public:
  Search(const Question& question, const Wants& wants)
      : question_(question),
        world_(question.world),
        graph_(world_.graph()),
        ranking_(question.ranking),
        stops_early_(ranking_.stops_early && !draws(wants)) {}

  Finding run(Wants wants) {
    for (Want& want : wants) {
      if (!want.is_slot || !question_.reading.shares_ranges) continue;
      share_ranges(want, [&] { return grant_at_root(wants).has_value(); });
    }
    const std::optional<Takes> takes = grant_at_root(wants);
    return {takes ? std::optional(holding_of(*takes)) : std::nullopt, was_blocked_};
  }

 private:
  /// Keeps what is added to it from being offered again, for as long as it lives.
  class Aside {
   public:
    explicit Aside(Search& search) : aside_(search.aside_), start_(aside_.size()) {}
    ~Aside() { aside_.resize(start_); }
    void add(const Takes& takes) { append(aside_, takes); }

   private:
    Takes& aside_;
    std::size_t start_;
  };

  // Scores and order.

  std::int64_t score(VertexId v) const {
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

  void rank(Offers& offers, bool are_members = false) const {
    const bool highest = ranking_.highest || (ranking_.variation && are_members);
    std::ranges::stable_sort(offers, {},
                             [&](const Offer& o) { return highest ? -o.score : o.score; });
  }

  std::vector<VertexId> children_as_tried(VertexId v) const {
    std::vector<VertexId> children = world_.children(v);
    if (!stops_early_) return children;
    std::ranges::stable_sort(children, std::greater(), [&](VertexId child) {
      return std::pair(world_.weight(child), graph_.serial(child));
    });
    return children;
  }

  bool has_enough(const Offers& offers, const Want& want) const {
    return stops_early_ && units_of(offers) >= want.count.max() && offers.size() >= ranking_.sample;
  }

  // Offers.

  Amount units_left(VertexId v) const {
    Amount left = world_.units_left(v, question_.window);
    for (const Take& take : aside_) left -= take.vertex == v ? take.amount : 0;
    return left;
  }

  bool is_closed(VertexId v) const {
    return question_.is_closed(v) || std::ranges::any_of(aside_, [&](const Take& take) {
             return take.vertex == v && take.exclusive && !graph_.kind(v).divisible;
           });
  }

  bool is_aside_below(VertexId top) const {
    return std::ranges::any_of(aside_, [&](const Take& take) {
      VertexId v = take.vertex;
      while (v != kNoVertex && v != top) v = world_.parent(v);
      return v == top;
    });
  }

  std::optional<Offer> offer_of(VertexId v, const Want& want) {
    if (graph_.type(v) != want.type || is_closed(v) || units_left(v) <= 0) return std::nullopt;
    if (want.ids && !want.ids->contains(graph_.id(v))) return std::nullopt;
    const bool divisible = graph_.kind(v).divisible;
    if (want.exclusive && !divisible) {
      if (world_.is_held(v, question_.window) || is_aside_below(v)) return std::nullopt;
    }
    std::optional<Takes> takes = grant_with(v, want.with);
    if (!takes) return std::nullopt;
    takes->push_back({v, units_left(v), want.exclusive || divisible, want.whole && !divisible});
    return Offer{units_left(v), score(v), graph_.id(v), divisible, std::move(*takes)};
  }

  /// The children's offers for an entry, or for a member of that many slots.
  Offers gather(VertexId v, const Want& want, Amount bundles_wanted = 1) {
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

  // Granting.

  /// For `locality`: the shortest run of consecutive ids that holds the units goes first. While
  /// none does, the longest goes first.
  void put_runs_first(Offers& ranked, Amount units) const {
    if (!ranking_.locality) return;
    std::vector<Offers> runs;
    for (const Offer& offer : std::exchange(ranked, {})) {
      if (runs.empty() || offer.id != runs.back().back().id + 1) runs.emplace_back();
      runs.back().push_back(offer);
    }
    while (!runs.empty()) {
      const auto best = std::ranges::min_element(runs, {}, [&](const Offers& run) {
        if (units <= 0) return std::pair(false, Amount{0});
        return units_of(run) >= units ? std::pair(false, units_of(run))
                                      : std::pair(true, -units_of(run));
      });
      units -= units_of(*best);
      append(ranked, *best);
      runs.erase(best);
    }
  }

  /// Removes from the ranking the best offers that cover the units, which it must have.
  static Offers cut(Offers& ranked, Amount units) {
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

  std::optional<Takes> grant(Offers offers, const Want& want) {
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
  std::optional<Takes> grant_entry(VertexId v, const Want& want) {
    if (want.drawn_from) return draw(v, want);
    if (want.is_slot) return grant_slots(v, want);
    if (world_.has_child(v, want.type)) return grant(gather(v, want), want);
    const Amount count = want.count.largest_within(free_below(v, want));
    if (count == 0) return std::nullopt;
    return takes_of(*look_through(v, {{&want, count}}));
  }

  std::optional<Takes> grant_slots(VertexId holder, Want slot) {
    const auto try_slots = [&] {
      Offers slots = slots_at(holder, slot);
      if (!looks_through(holder, slot)) return grant(std::move(slots), slot);
      slots.resize(slot.count.largest_within(units_of(slots)));
      return slots.empty() ? std::nullopt : std::optional(takes_of(slots));
    };
    if (question_.reading.shares_ranges)
      share_ranges(slot, [&] { return try_slots().has_value(); });
    return try_slots();
  }

  /// Grants the entries in the order listed, each on what those before it have left.
  template <typename Grant>
  std::optional<Takes> grant_in_turn(const Wants& wants, Grant grant_one) {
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

  std::optional<Takes> grant_with(VertexId v, const Wants& wants) {
    if (are_shapes(wants)) return grant(pack(v, wants, wants.front().count), wants.front());
    return grant_in_turn(wants, [&](const Want& want) { return grant_entry(v, want); });
  }

  // Slots.

  bool looks_through(VertexId holder, const Want& slot) const {
    return std::ranges::any_of(slot.with, [&](const Want& member) {
      return !member.drawn_from && !world_.has_child(holder, member.type);
    });
  }

  Offers slots_at(VertexId holder, const Want& slot) {
    if (looks_through(holder, slot)) return slots_through(holder, slot);
    std::vector<Offers> rankings;
    std::vector<Amount> counts;
    Takes drawn;
    for (const Want& member : slot.with) {
      if (member.drawn_from) {
        const std::optional<Takes> takes = draw(holder, member);
        if (!takes) return {};
        append(drawn, *takes);
        continue;
      }
      rankings.push_back(gather(holder, member, slot.count.max()));
      rank(rankings.back(), true);
      counts.push_back(member.count.largest_within(units_of(rankings.back())));
      put_runs_first(rankings.back(), saturating_multiply(counts.back(), slot.count.max()));
    }
    for (Offers slots;;) {
      Offers members;
      for (std::size_t i = 0; i < rankings.size(); ++i) {
        if (counts[i] == 0 || units_of(rankings[i]) < counts[i]) return slots;
        append(members, cut(rankings[i], counts[i]));
      }
      slots.push_back(slot_of(members));
      append(slots.back().takes, drawn);
    }
  }

  // Levels left out.

  /// The open children that have the type somewhere below them, the best by the policy first.
  std::vector<VertexId> subtrees(VertexId v, TypeId type) const {
    std::vector<VertexId> children = children_as_tried(v);
    std::erase_if(children, [&](VertexId c) { return is_closed(c) || !world_.has_below(c, type); });
    if (stops_early_) return children;
    std::ranges::stable_sort(children, {},
                             [&](VertexId c) { return ranking_.highest ? -score(c) : score(c); });
    return children;
  }

  Amount free_below(VertexId v, const Want& want) {
    if (world_.has_child(v, want.type)) return units_of(gather(v, want, kUnbounded));
    Amount units = 0;
    for (const VertexId child : subtrees(v, want.type)) units += free_below(child, want);
    return units;
  }

  std::optional<Offers> look_through(VertexId v, const std::vector<Demand>& demands,
                                     bool are_members = false) {
    Offers taken;
    std::vector<Demand> deeper;
    for (const Demand& demand : demands) {
      if (free_below(v, *demand.want) < demand.units) return std::nullopt;
      if (!world_.has_child(v, demand.want->type)) {
        deeper.push_back(demand);
        continue;
      }
      Want settled = *demand.want;
      settled.count = Count(demand.units);
      Offers offers = gather(v, settled);
      rank(offers, are_members);
      put_runs_first(offers, demand.units);
      append(taken, cut(offers, demand.units));
    }
    if (deeper.empty()) return taken;
    for (const VertexId child : subtrees(v, deeper.front().want->type)) {
      if (const std::optional<Offers> together = look_through(child, deeper, are_members)) {
        append(taken, *together);
        return taken;
      }
    }
    for (auto [want, units] : deeper) {
      std::vector<std::pair<Amount, VertexId>> by_free;
      for (const VertexId c : subtrees(v, want->type))
        by_free.emplace_back(free_below(c, *want), c);
      std::ranges::stable_sort(by_free, {}, [](const auto& subtree) { return -subtree.first; });
      for (const auto& [free, child] : by_free) {
        if (units <= 0) break;
        const Offers part = *look_through(child, {{want, std::min(free, units)}}, are_members);
        units -= units_of(part);
        append(taken, part);
      }
    }
    return taken;
  }

  Offers slots_through(VertexId holder, const Want& slot) {
    std::vector<Demand> demands;
    Takes drawn;
    for (const Want& member : slot.with) {
      if (member.drawn_from) {
        const std::optional<Takes> takes = draw(holder, member);
        if (!takes) return {};
        append(drawn, *takes);
        continue;
      }
      demands.push_back({&member, member.count.largest_within(free_below(holder, member))});
      if (demands.back().units == 0) return {};
    }
    Aside aside(*this);
    Offers slots;
    while (units_of(slots) < slot.count.max()) {
      const std::optional<Offers> members = look_through(holder, demands, true);
      if (!members) break;
      slots.push_back(slot_of(*members));
      append(slots.back().takes, drawn);
      if (is_overdrawn(takes_of(slots), drawn)) {
        slots.pop_back();
        break;
      }
      aside.add(takes_of(*members));
    }
    return slots;
  }

  // The flexible traverser.

  bool are_shapes(const Wants& wants) const {
    return question_.flexible && wants.size() > 1 && wants.front().is_slot;
  }

  /// The mix of shapes with the most slots, and of those the one with most of the first shape.
  Offers pack(VertexId holder, std::span<const Want> shapes, const Count& count) {
    if (shapes.empty()) return {};
    Want shape = shapes.front();
    shape.count = count;
    Offers best;
    for (Offers own = slots_at(holder, shape);; own.pop_back()) {
      Aside aside(*this);
      aside.add(takes_of(own));
      Offers mix = own;
      append(mix, pack(holder, shapes.subspan(1), count));
      if (mix.size() > best.size()) best = std::move(mix);
      if (own.empty()) return best;
    }
  }

  // Auxiliary subsystems.

  std::optional<Takes> draw(VertexId v, const Want& want) const {
    const SubsystemId subsystem = *want.drawn_from;
    while (v != kNoVertex && !graph_.belongs_to(subsystem, v)) v = world_.parent(v);
    Takes takes;
    for (; v != kNoVertex; v = graph_.parent(subsystem, v)) {
      for (const EdgeRun& run : graph_.edges(subsystem)) {
        for (VertexId i = 0; run.parent == v && i < run.count; ++i) {
          const VertexId pool = run.first_child + i;
          if (graph_.type(pool) != want.type) continue;
          if (graph_.is_down(pool) || units_left(pool) < want.count.min()) return std::nullopt;
          takes.push_back({pool, want.count.min(), true, false});
        }
      }
    }
    return takes.empty() ? std::nullopt : std::optional(takes);
  }

  /// Whether the takes ask too much of an auxiliary pool that is among `latest`.
  bool is_overdrawn(const Takes& takes, const Takes& latest) const {
    return std::ranges::any_of(latest, [&](const Take& pool) {
      if (graph_.belongs_to(world_.dominant(), pool.vertex)) return false;
      Amount drawn = 0;
      for (const Take& take : takes) drawn += take.vertex == pool.vertex ? take.amount : 0;
      return drawn > units_left(pool.vertex);
    });
  }

  void drop_overdrawn(Offers& ranked) const {
    Takes kept;
    std::erase_if(ranked, [&](const Offer& offer) {
      append(kept, offer.takes);
      if (!is_overdrawn(kept, offer.takes)) return false;
      kept.resize(kept.size() - offer.takes.size());
      return true;
    });
  }

  // The way down to the top entries.

  bool is_holder(VertexId v, const Want& slot) const {
    if (!looks_through(v, slot)) return true;
    return question_.reading.nodes_hold && graph_.type(v) == kNode &&
           std::ranges::all_of(slot.with, [&](const Want& member) {
             return member.drawn_from || world_.has_below(v, member.type);
           });
  }

  /// What these siblings offer, or hand on, for each of the entries.
  std::vector<Offers> pass(const std::vector<VertexId>& siblings, const Wants& wants) {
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

  std::optional<Takes> grant_at_root(const Wants& wants) {
    if (are_side_by_side(wants, question_.flexible)) {
      return grant_in_turn(
          wants, [&](const Want& want) { return grant(pass({world_.root()}, {want})[0], want); });
    }
    const std::vector<Offers> found = pass({world_.root()}, wants);
    return grant_in_turn(
        wants, [&](const Want& want) { return grant(found[&want - wants.data()], want); });
  }

  Holding holding_of(const Takes& takes) const {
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

  const Question& question_;
  const World& world_;
  const Graph& graph_;
  const Ranking& ranking_;
  bool stops_early_;
  Takes aside_;
  bool was_blocked_ = false;
};

}  // namespace

bool Question::is_closed(VertexId v) const {
  const Graph& graph = world.graph();
  const TypeId type = graph.type(v);
  if (graph.is_down(v) || world.units_left(v, window) <= 0) return true;
  if (type == kNode && ranking.whole_nodes && world.is_held(v, window)) return true;
  return (type == kNode || type == kStorageNode) && constraint != nullptr &&
         !constraint->admits(graph, v);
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
