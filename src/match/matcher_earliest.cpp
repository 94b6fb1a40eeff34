// Finds the earliest start. Bounds rule out most of the ends of jobs, the cheapest first: the units
// in use, the gaps of loose leaves, and the openings of nodes. The search has the last word.

#include "match/matcher.hpp"
#include "match/search/openings.hpp"

namespace rq {
namespace {

/// For a request of single leaves that may lie anywhere, their type; otherwise kNone.
TypeId loose_type(const NodeDemand& demand, const Tree& tree) {
  const Step* leaves = demand.step;
  if (demand.kind == NodeDemand::Kind::kSlots && leaves->with.size() == 1 &&
      leaves->with[0].count.min() == 1) {
    leaves = leaves->with.data();
  } else if (demand.kind != NodeDemand::Kind::kLeaves) {
    return kNone;
  }
  return demand.domain_type == kNone && Gaps::suits(tree, leaves->type) ? leaves->type : kNone;
}

/// Gaps cost something at every booking. They are made for the requests that they decide, and then
/// serve all.
bool uses_gaps(const Ledger& ledger, const NodeDemand& demand, TypeId type) {
  return ledger.keeps_gaps(type) || type == loose_type(demand, ledger.tree());
}

/// One whose gaps are used, and without which a node is of no use to the plan; otherwise kNone.
TypeId type_needed_on_nodes(const Ledger& ledger, const NodeDemand& demand) {
  if (demand.kind == NodeDemand::Kind::kNothing || !demand.is_alone) return kNone;
  for (const Demand& leaves : demand.step->demands_from_above) {
    if (uses_gaps(ledger, demand, leaves.type)) return leaves.type;
  }
  return kNone;
}

/// Best first meets a free leaf once in so many full places, each as dear as many steps of a walk.
bool is_narrow(const Gaps::Room& room, const NodeDemand& demand, Amount nodes) {
  return room.leaves * room.leaves <= saturating_multiply(16 * nodes, demand.units);
}

}  // namespace

std::optional<Booking> Matcher::place_earliest(Shape& shape, Window starts, Time duration) {
  std::optional<Booking> best;
  for (PlanVariant& variant : shape.variants) {
    if (best) starts.end = best->window.start;
    if (auto booking = place_earliest(shape, variant, starts, duration)) best = std::move(booking);
  }
  return best;
}

std::optional<Booking> Matcher::place_earliest(Shape& shape, PlanVariant& variant, Window starts,
                                               Time duration) {
  const bool monotone = variant.plan.monotone;
  if (starts.start >= starts.end || (monotone && !variant.satisfiable)) return std::nullopt;

  const Time known = monotone ? variant.cache.earliest_start(ledger_, duration) : ledger_.now();
  auto booking = place_from(shape, variant, {std::max(known, starts.start), starts.end},
                            known <= starts.start, duration);
  if (monotone && starts.start <= known) {
    variant.cache.note_earliest_start(
        duration, booking ? booking->window.start : std::max(known, starts.end));
  }
  return booking;
}

std::optional<Booking> Matcher::place_from(Shape& shape, PlanVariant& variant, Window starts,
                                           bool tries_first, Time duration) {
  const NodeDemand& demand = variant.node_demand;
  const Amount nodes = ledger_.tree().facts(kNode).vertices;
  const bool is_loose = loose_type(demand, ledger_.tree()) != kNone;
  const bool units_nearly_decide =
      is_loose || (demand.kind == NodeDemand::Kind::kNodes && demand.step->exclusive);
  const TypeId needed = type_needed_on_nodes(ledger_, demand);
  // A small request mostly fits at once, or soon finds that it does not, unless it is moving up.
  constexpr Amount kLarge = 32;
  const bool is_small =
      saturating_multiply(demand.units, demand.domains) < kLarge && starts.end == kHorizon;
  if (tries_first &&
      (!ledger_.has_reservations() || (needed == kNone && (units_nearly_decide || is_small)))) {
    const Window window = Window::from(starts.start++, duration);
    if (auto placement = place(shape, variant, window)) {
      return Booking{window, std::move(*placement)};
    }
    tries_first = false;
  }
  std::optional<Openings> openings;
  const std::uint64_t patience = effort().preorder_visits + nodes;
  std::uint64_t tries = 0;

  for (Time t = starts.start;;) {
    const std::optional<Time> end =
        std::exchange(tries_first, false) ? t : ledger_.timetable().first_end_from(t);
    if (!end || *end >= starts.end) return std::nullopt;
    starts.start = *end;
    t = first_with_enough_units(variant, starts, duration);
    if (t != *end) continue;

    const Window window = Window::from(t, duration);
    const Gaps::Room room =
        needed == kNone || openings ? Gaps::Room() : ledger_.gaps(needed).room_in(window);
    // Openings look at every node. Where a search is likely to succeed, or has few nodes to look
    // at, that pays only once failed ones have cost as much.
    const bool is_worth_a_try =
        units_nearly_decide || (needed != kNone && 32 * room.other_nodes <= nodes);
    if (demand.kind != NodeDemand::Kind::kNothing && !openings &&
        (!is_worth_a_try || effort().preorder_visits + 16 * tries > patience)) {
      openings.emplace(ledger_, variant, shape.rejections, starts, duration);
    }
    if (openings && (t = openings->first_from(t)) != *end) continue;

    const Hints hints = openings ? Hints{openings->useless_at(t), false}
                                 : Hints{room.full_nodes, is_loose && needed != kNone &&
                                                              is_narrow(room, demand, nodes)};
    if (auto placement = place(shape, variant, window, {}, hints)) {
      return Booking{window, std::move(*placement)};
    }
    ++t;
    // What is down can keep a job out for good, which one look past the last job shows.
    if (++tries == 8 && variant.plan.monotone && !place(shape, variant, kAfterAllJobs)) {
      return std::nullopt;
    }
  }
}

bool Matcher::may_start_before(const Shape& shape, const Booking& held) const {
  // Where many reservations are asked this at every end, gaps pay for any request.
  constexpr std::size_t kMany = 16;
  const bool is_deep = ledger_.reservations() >= kMany;
  const Window window = held.window;
  return std::ranges::any_of(shape.variants, [&](const PlanVariant& variant) {
    return std::ranges::all_of(variant.plan.top.demands, [&](const Demand& demand) {
      if (uses_gaps(ledger_, variant.node_demand, demand.type) ||
          (is_deep && Gaps::suits(ledger_.tree(), demand.type))) {
        return ledger_.gaps(demand.type).may_start_before(ledger_.holds(), demand.units, held);
      }
      const Amount spare = ledger_.most_in_use_beside(demand.type, demand.units);
      return spare >= 0 && ledger_.timetable()
                                   .use(demand.type)
                                   .first_within(spare, ledger_.now(), window.end - window.start,
                                                 window.start) < window.start;
    });
  });
}

Time Matcher::first_with_enough_units(const PlanVariant& variant, Window starts,
                                      Time duration) const {
  Time& t = starts.start;
  for (const Demand& demand : variant.plan.top.demands) {
    const Amount spare = ledger_.most_in_use_beside(demand.type, demand.units);
    if (spare < 0) return kHorizon;
    t = ledger_.timetable().use(demand.type).first_within(spare, t, duration);
    if (t < starts.end && uses_gaps(ledger_, variant.node_demand, demand.type)) {
      t = ledger_.gaps(demand.type).first_start(demand.units, starts, duration);
    }
  }
  return t;
}

}  // namespace rq
