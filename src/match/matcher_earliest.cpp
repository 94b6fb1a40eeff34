// Finds the earliest start. Bounds rule out most of the ends of jobs, the cheapest first: the units
// in use, the gaps of loose leaves, and the openings of nodes. The search has the last word.

#include "match/matcher.hpp"
#include "match/search/openings.hpp"

namespace rq {
namespace {

/// Gaps cost something at every booking, so they are kept only for requests that they decide: those
/// for single leaves that may lie anywhere. Returns their type, or kNone.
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
  std::optional<Openings> openings;
  // Openings look at every node. Where the count of units nearly decides, that pays only once
  // failed searches have cost as much.
  const bool units_nearly_decide = demand.kind == NodeDemand::Kind::kNodes
                                       ? demand.step->exclusive
                                       : loose_type(demand, ledger_.tree()) != kNone;
  // A small request mostly fits at once, or soon finds that it does not.
  constexpr Amount kLarge = 32;
  const bool is_large = saturating_multiply(demand.units, demand.domains) >= kLarge;
  if (tries_first && (units_nearly_decide || !is_large || !ledger_.has_reservations())) {
    const Window window = Window::from(starts.start++, duration);
    if (auto placement = place(shape, variant, window)) {
      return Booking{window, std::move(*placement)};
    }
    tries_first = false;
  }
  const std::uint64_t patience = effort().preorder_visits + ledger_.tree().facts(kNode).vertices;
  std::uint64_t tries = 0;

  for (Time t = starts.start;;) {
    const std::optional<Time> end =
        std::exchange(tries_first, false) ? t : ledger_.timetable().first_end_from(t);
    if (!end || *end >= starts.end) return std::nullopt;
    starts.start = *end;
    t = first_with_enough_units(variant, starts, duration);
    if (t == *end && demand.kind != NodeDemand::Kind::kNothing && !openings &&
        (!units_nearly_decide || effort().preorder_visits + 16 * tries > patience)) {
      openings.emplace(ledger_, variant, shape.rejections, starts, duration);
    }
    if (t == *end && openings) t = openings->first_from(t);
    if (t != *end) continue;

    const Window window = Window::from(t, duration);
    const auto hopeless =
        openings ? openings->useless_at(t) : without_loose_leaves(variant, window);
    if (auto placement = place(shape, variant, window, {}, hopeless)) {
      return Booking{window, std::move(*placement)};
    }
    ++t;
    // What is down can keep a job out for good, which one look past the last job shows.
    if (++tries == 8 && variant.plan.monotone && !place(shape, variant, kAfterAllJobs)) {
      return std::nullopt;
    }
  }
}

std::span<const Mask> Matcher::without_loose_leaves(const PlanVariant& variant,
                                                    Window window) const {
  const NodeDemand& demand = variant.node_demand;
  const TypeId type = loose_type(demand, ledger_.tree());
  if (type == kNone || !demand.is_alone) return {};
  return ledger_.gaps(type).full_nodes(window);
}

bool Matcher::may_start_before(const Shape& shape, const Booking& held) const {
  const Window window = held.window;
  return std::ranges::any_of(shape.variants, [&](const PlanVariant& variant) {
    const TypeId loose = loose_type(variant.node_demand, ledger_.tree());
    return std::ranges::all_of(variant.plan.top.demands, [&](const Demand& demand) {
      if (demand.type == loose) return ledger_.gaps(loose).may_start_before(demand.units, held);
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
  const TypeId loose = loose_type(variant.node_demand, ledger_.tree());
  Time& t = starts.start;
  for (const Demand& demand : variant.plan.top.demands) {
    const Amount spare = ledger_.most_in_use_beside(demand.type, demand.units);
    if (spare < 0) return kHorizon;
    t = ledger_.timetable().use(demand.type).first_within(spare, t, duration);
    if (t < starts.end && demand.type == loose) {
      t = ledger_.gaps(loose).first_start(demand.units, starts, duration);
    }
  }
  return t;
}

}  // namespace rq
