// The further rules: load, locality, levels left out, shapes and auxiliary subsystems.

#include "t/match/exhaustive_search.hpp"

namespace rq::model {

/// The least that the entries take of a type.
Amount Search::least_units(const Wants& wants, TypeId type) const {
  Amount units = 0;
  for (const Want& want : wants) {
    units +=
        want.count.min() * (!want.is_slot && want.type == type ? 1 : least_units(want.with, type));
  }
  return units;
}

/// For `pack` and `spread`: the mean use of a node's cores and memory, with so many times the
/// entries added, in steps of 2^-30. It outweighs every id.
Score Search::load_score(VertexId node, const Wants& wants, Amount times) const {
  if (!ranking_.is_by_load() || node == kNoVertex) return 0;
  std::vector<Score> uses;
  for (const TypeId type : {TypeId{kCore}, *graph_.find_type("memory")}) {
    Amount total = 0;
    Amount used = times * least_units(wants, type);
    for (const VertexId v : world_.subtree(node)) {
      if (graph_.type(v) != type) continue;
      total += world_.size(v);
      used += world_.size(v) - units_left_at_start(v, node);
    }
    if (total > 0) uses.push_back((Score{std::min(used, total)} << 30) / total);
  }
  const Score load = uses.empty() ? 0 : (uses.front() + uses.back()) << 66;
  return ranking_.packs ? -load : load;
}

Amount Search::units_left_at_start(VertexId v, VertexId node) const {
  const auto left = [&](VertexId u) {
    Amount units = world_.units_left(u, {question_.window.start, question_.window.start + 1});
    for (const Take& take : aside_) units -= take.vertex == u && take.exclusive ? take.amount : 0;
    return units;
  };
  for (VertexId above = world_.parent(v); above != node; above = world_.parent(above)) {
    if (left(above) <= 0) return 0;
  }
  return left(v);
}

/// For `locality`: the shortest run of consecutive ids that holds the units goes first. While
/// none does, and after that, the longest goes first.
void Search::put_runs_first(Offers& ranked, Amount units) const {
  if (!ranking_.locality) return;
  std::vector<Offers> runs;
  for (const Offer& offer : std::exchange(ranked, {})) {
    const auto run =
        std::ranges::find(runs, offer.first - 1, [](auto& r) { return r.back().last; });
    (run == runs.end() ? runs.emplace_back() : *run).push_back(offer);
  }
  while (!runs.empty()) {
    const auto best = std::ranges::min_element(runs, {}, [&](const Offers& run) {
      return units > 0 && units_of(run) >= units ? std::pair(false, units_of(run))
                                                 : std::pair(true, -units_of(run));
    });
    units -= units_of(*best);
    append(ranked, *best);
    runs.erase(best);
  }
}

/// The open children that have the type somewhere below them, the best by the policy first.
std::vector<VertexId> Search::subtrees(VertexId v, TypeId type) const {
  std::vector<VertexId> children = children_as_tried(v);
  std::erase_if(children, [&](VertexId c) { return is_closed(c) || !world_.has_below(c, type); });
  if (stops_early_) return children;
  std::ranges::stable_sort(children, {},
                           [&](VertexId c) { return ranking_.highest ? -score(c) : score(c); });
  return children;
}

Amount Search::free_below(VertexId v, const Want& want) {
  if (world_.has_child(v, want.type)) return units_of(gather(v, want, kUnbounded));
  Amount units = 0;
  for (const VertexId child : subtrees(v, want.type)) units += free_below(child, want);
  return units;
}

std::optional<Offers> Search::look_through(VertexId v, const std::vector<Demand>& demands,
                                           bool are_members) {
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
    for (const VertexId c : subtrees(v, want->type)) by_free.emplace_back(free_below(c, *want), c);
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

Offers Search::slots_through(VertexId holder, const Want& slot, const Takes& drawn) {
  std::vector<Demand> demands;
  for (const Want& member : slot.with) {
    if (member.drawn_from) continue;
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

bool Search::are_shapes(const Wants& wants) const {
  return question_.flexible && wants.size() > 1 && std::ranges::all_of(wants, &Want::is_slot);
}

/// The mix of shapes with the most slots, and of those the one with most of the first shape.
Offers Search::pack(VertexId holder, std::span<const Want> shapes, Stock stock) {
  if (shapes.empty()) return {};
  Want shape = shapes.front();
  Offers best = pack(holder, shapes.subspan(1), stock);
  for (Amount count = 1;; ++count) {
    for (const Want& member : shape.with) {
      if ((stock[member.type] -= units_taken(holder, member)) < 0) return best;
    }
    shape.count = Count(count);
    Offers mix = slots_at(holder, shape);
    if (units_of(mix) < count) return best;
    mix.resize(count);
    Aside aside(*this);
    aside.add(takes_of(mix));
    append(mix, pack(holder, shapes.subspan(1), stock));
    if (mix.size() >= best.size()) best = std::move(mix);
  }
}

/// Stopping early, a holder gathers only what the hungriest shape needs.
Stock Search::stock_for(VertexId holder, const Wants& shapes) {
  Stock stock;
  for (const Want& shape : shapes) {
    for (const Want& member : shape.with) {
      const Amount units = saturating_multiply(units_taken(holder, member), shapes[0].count.max());
      stock[member.type] = std::max(stock[member.type], stops_early_ ? units : kUnbounded);
    }
  }
  return stock;
}

/// A member's count in whole pools.
Amount Search::units_taken(VertexId holder, const Want& member) {
  for (const VertexId child : world_.children(holder)) {
    if (graph_.type(child) != member.type) continue;
    return divide_rounding_up(member.count.min(), world_.size(child)) * world_.size(child);
  }
  return member.count.min();
}

std::optional<Takes> Search::draw(VertexId v, const Want& want) const {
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
bool Search::is_overdrawn(const Takes& takes, const Takes& latest) const {
  return std::ranges::any_of(latest, [&](const Take& pool) {
    if (graph_.belongs_to(world_.dominant(), pool.vertex)) return false;
    Amount drawn = 0;
    for (const Take& take : takes) drawn += take.vertex == pool.vertex ? take.amount : 0;
    return drawn > units_left(pool.vertex);
  });
}

void Search::drop_overdrawn(Offers& ranked) const {
  Takes kept;
  std::erase_if(ranked, [&](const Offer& offer) {
    append(kept, offer.takes);
    if (!is_overdrawn(kept, offer.takes)) return false;
    kept.resize(kept.size() - offer.takes.size());
    return true;
  });
}

}  // namespace rq::model
