// Finds the earliest start. Bounds rule out most of the ends of jobs, the cheapest first: the units
// in use, the gaps of leaves, and the openings of nodes. The search has the last word.

#include "match/matcher.hpp"
#include "match/search/node_bounds.hpp"

namespace rq {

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
  NodeBounds bounds(ledger_, variant, shape.rejections, effort(), duration);
  if (tries_first && bounds.may_search_at_once(starts)) {
    const Window window = Window::from(starts.start++, duration);
    if (auto placement = place(shape, variant, window)) {
      return Booking{window, std::move(*placement)};
    }
    tries_first = false;
  }

  for (Time t = starts.start;;) {
    const std::optional<Time> end =
        std::exchange(tries_first, false) ? t : ledger_.timetable().first_end_from(t);
    if (!end || *end >= starts.end) return std::nullopt;
    starts.start = *end;
    t = first_with_enough_units(variant, starts, duration);
    if (t == *end) t = bounds.first_of(starts);
    if (t != *end) continue;

    const Window window = Window::from(t, duration);
    if (auto placement = place(shape, variant, window, {}, bounds.hints_at(t))) {
      return Booking{window, std::move(*placement)};
    }
    ++t;
    // What is down can keep a job out for good, which one look past the last job shows.
    if (bounds.count_failure() == 8 && variant.plan.monotone &&
        !place(shape, variant, kAfterAllJobs)) {
      return std::nullopt;
    }
  }
}

bool Matcher::may_start_before(const Shape& shape, const Booking& held) const {
  // Where many reservations are asked this at every end, gaps pay for any request.
  constexpr std::size_t kMany = 16;
  const bool is_deep = ledger_.reservations() >= kMany;
  const Time until = held.window.start;
  const Time duration = held.window.end - until;
  return std::ranges::any_of(shape.variants, [&](const PlanVariant& variant) {
    return std::ranges::all_of(variant.plan.top.demands, [&](const Demand& demand) {
      if (uses_gaps(ledger_, variant.node_demand, demand.type) ||
          (is_deep && Gaps::suits(ledger_.tree(), demand.type))) {
        return ledger_.gaps(demand.type).may_start_before(ledger_.holds(), demand.units, held);
      }
      const Amount spare = ledger_.most_in_use_beside(demand.type, demand.units);
      const Profile& use = ledger_.timetable().use(demand.type);
      return spare >= 0 && use.first_within(spare, ledger_.now(), duration, until) < until;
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
