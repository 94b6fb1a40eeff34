#include "match/matcher.hpp"

#include "match/search/itemize.hpp"
#include "match/search/openings.hpp"

namespace rq {
namespace {

/// A lone slot shares its range with nothing, unless its members draw on a common pool.
bool has_ranges_below_slots(const Step& step, bool draws) {
  return std::ranges::any_of(step.with, [&](const Step& below) {
    return (step.is_slot() && (step.count.max() > 1 || draws) && !below.count.is_fixed()) ||
           has_ranges_below_slots(below, draws);
  });
}

/// Whether all of a top slot's types lie below nodes.
bool has_slot_below_nodes(const Plan& plan, const Tree& tree) {
  return std::ranges::any_of(plan.top.with, [&](const Step& step) {
    return step.is_slot() && std::ranges::all_of(step.with, [&](const Step& member) {
             return tree.nests(kNode, member.type);
           });
  });
}

/// With pools of one size, slots that are placed in turn fit whenever there are enough units.
bool has_one_size_per_type(const Plan& plan, const Tree& tree) {
  return std::ranges::all_of(plan.top.demands, [&](const Demand& demand) {
    return tree.facts(demand.type).smallest >= tree.facts(demand.type).largest;
  });
}

/// Openings count nodes as branches, and take every branch to be one unit.
bool has_countable_nodes(const NodeNeed& need, const Tree& tree) {
  if (need.step == nullptr || tree.facts(kNode).leaves > 0) return false;
  for (TypeId type = 0; type < tree.graph().type_count(); ++type) {
    const TypeFacts& facts = tree.facts(type);
    if (facts.largest > 1 && facts.leaves < facts.vertices) return false;
  }
  return true;
}

bool slots_are_admitted(const Tree& tree, const Step& step, std::span<const Grant> grants) {
  return std::ranges::all_of(grants, [&](const Grant& grant) {
    const auto own = std::ranges::find(step.with, grant.entry, &Step::entry);
    if (own == step.with.end()) return true;
    if (!own->rejections) return slots_are_admitted(tree, *own, grant.with);
    const Place node = tree.place_of(node_of(tree, grant));
    return !has(own->rejections->in(node.word), node.bit);
  });
}

/// Stops counting at `enough`.
Amount count_nodes_up(const Ledger& ledger, Rejections& rejections, BranchId b, Amount enough) {
  const Tree& tree = ledger.tree();
  Amount count = 0;
  for (WordId w = tree.branch(b).first_word; w < tree.branch(b).end_word && count < enough; ++w) {
    const Mask up = ~ledger.holds().down(w) & ~rejections.in(w);
    for (const Run& run : tree.runs(w)) {
      if (run.type == kNode) {
        count += count_bits(run.mask & up);
        continue;
      }
      for (const unsigned bit : Bits{run.mask & up & tree.word(w).branches}) {
        count += count_nodes_up(ledger, rejections, tree.branch_at({w, bit}), enough - count);
      }
    }
  }
  return count;
}

}  // namespace

Matcher::Matcher(const Ledger& ledger, const Rules& rules)
    : ledger_(ledger), rules_(rules), workspace_(ledger, rules), builder_(ledger.tree()) {}

std::shared_ptr<Shape> Matcher::shape_of(const Request& request, Warnings& warnings) {
  std::string key = shape_key(request);
  if (const auto known = shapes_.find(key); known != shapes_.end()) {
    if (known->second->has_warnings) make_plans(request, ledger_.tree(), rules_, warnings);
    return known->second;
  }

  const std::size_t earlier_warnings = warnings.size();
  auto shape = std::make_shared<Shape>(Shape{{}, Rejections(ledger_.tree(), request.constraint)});
  for (Plan& plan : make_plans(request, ledger_.tree(), rules_, warnings)) {
    add_variants(*shape, std::move(plan));
  }
  shape->has_warnings = warnings.size() > earlier_warnings;
  if (request.constraint) shape->filters.push_back(request.constraint);
  for (const Entry* entry : entries_of(request)) {
    if (entry->constraint) shape->filters.push_back(entry->constraint);
  }
  make_room_for_a_shape();
  return shapes_[std::move(key)] = shape;
}

void Matcher::add_variants(Shape& shape, Plan literal) {
  const bool may_share = has_ranges_below_slots(literal.top, literal.draws);
  const bool may_run_short = may_share && literal.draws;
  const bool fits = add_variant(shape, std::move(literal));
  if (fits && !may_run_short) return;

  const Plan plan = shape.variants.back().plan;
  const bool may_widen = !fits && has_slot_below_nodes(plan, ledger_.tree());
  for (const auto& [widen, share] : {std::pair(false, true), {true, false}, {true, true}}) {
    if ((widen && !may_widen) || (share && !may_share)) continue;
    Plan looser = plan;
    looser.nodes_hold_slots = widen;
    looser.slots_share_ranges = share;
    looser.entries_are_monotone &= !share && has_one_size_per_type(plan, ledger_.tree());
    looser.monotone &= looser.entries_are_monotone;
    if (add_variant(shape, std::move(looser))) return;
    shape.variants.pop_back();
  }
}

bool Matcher::add_variant(Shape& shape, Plan plan) {
  PlanVariant& variant = shape.variants.emplace_back(PlanVariant{std::move(plan)});
  const Effort before = std::exchange(effort(), {});
  Search search(workspace_, variant.plan, variant.cache, shape.rejections, std::nullopt);
  variant.satisfiable = place_plan(search);
  shape.gave_up |= effort().gave_up;
  effort() = before;
  return variant.satisfiable;
}

void Matcher::make_room_for_a_shape() {
  constexpr std::size_t kMaxShapes = 4096;
  constexpr std::size_t kMaxBytes = std::size_t{256} << 20;
  constexpr std::size_t kWeighEvery = 16;
  if (shapes_.size() % kWeighEvery != 0) return;
  std::size_t bytes = 0;
  for (const auto& known : shapes_) {
    for (const PlanVariant& variant : known.second->variants) bytes += variant.cache.bytes();
  }
  if (shapes_.size() >= kMaxShapes || bytes > kMaxBytes) shapes_.clear();
}

void Matcher::property_changed(std::string_view property) {
  const bool ranks_by_it = !workspace_.ranking.by_id();
  if (ranks_by_it) workspace_.ranking.forget();
  std::erase_if(shapes_, [&](const auto& known) {
    return ranks_by_it || std::ranges::any_of(known.second->filters, [&](const FilterPtr& filter) {
             return filter->depends_on(property);
           });
  });
}

bool Matcher::is_usable(Shape& shape, const Placement& placement) const {
  const auto is_closed = [&](const Cut& cut) {
    return ((ledger_.holds().down(cut.word) | shape.rejections.in(cut.word)) & cut.shown) != 0;
  };
  return std::ranges::none_of(placement.cuts, is_closed) &&
         std::ranges::all_of(shape.variants, [&](const PlanVariant& variant) {
           return slots_are_admitted(ledger_.tree(), variant.plan.top, placement.grants);
         });
}

std::optional<Placement> Matcher::shrink(Shape& smaller, const Placement& placement) {
  const Tree& tree = ledger_.tree();
  for (const PlanVariant& variant : smaller.variants) {
    std::vector<Grant> grants = placement.grants;
    if (!trim_grants(tree.graph(), variant.plan.top, grants)) continue;
    for_each_grant(grants, [&](const Grant& grant) {
      if (grant.claim.vertex == kNoVertex) return;
      builder_.add_claims({&grant.claim, 1});
      const Place place = tree.place_of(grant.claim.vertex);
      if (!grant.claim.exclusive) add_to_placement({only(place.bit), 0, place.word, {}});
    });
    Placement part = builder_.finish(variant.plan.whole_types);
    part.grants = std::move(grants);
    return part;
  }
  return std::nullopt;
}

bool Matcher::too_few_nodes_are_up(Shape& shape) const {
  return std::ranges::all_of(shape.variants, [&](const PlanVariant& variant) {
    const Amount needed = node_need(variant.plan).nodes;
    return count_nodes_up(ledger_, shape.rejections, Tree::kTop, needed) < needed;
  });
}

std::optional<Placement> Matcher::place(Shape& shape, std::optional<Window> window,
                                        std::span<const Place> avoid) {
  for (PlanVariant& variant : shape.variants) {
    if (auto placement = place(shape, variant, window, avoid)) return placement;
  }
  return std::nullopt;
}

std::optional<Placement> Matcher::place(Shape& shape, PlanVariant& variant,
                                        std::optional<Window> window,
                                        std::span<const Place> avoid) {
  const Plan& plan = variant.plan;
  if (plan.monotone && !variant.satisfiable) return std::nullopt;
  if (window && window->start >= window->end) return std::nullopt;
  if (window && window->start == ledger_.now()) {
    for (const Demand& demand : plan.top.demands) {
      if (ledger_.is_short_of(demand.type, demand.units)) return std::nullopt;
    }
  }
  Search search(workspace_, plan, variant.cache, shape.rejections, window);
  if (search.caches && variant.cache.has_failed()) return std::nullopt;
  for (const Place place : avoid) search.tentative.rule_out(place);
  if (!place_plan(search)) {
    if (search.caches && avoid.empty()) variant.cache.has_failed() = !effort().gave_up;
    return std::nullopt;
  }
  for (const Pick& pick : search.picks) add_to_placement(pick);
  Placement placement = builder_.finish(plan.whole_types);
  if (plan.is_itemized) placement.grants = grants_of(search);
  return placement;
}

void Matcher::add_to_placement(const Pick& pick) {
  if (pick.hold == Pick::Hold::kExclusive) builder_.add_exclusive(pick.word, pick.mask);
  if (pick.hold == Pick::Hold::kWhole) builder_.add_whole(pick.word, pick.mask);
  if (pick.hold == Pick::Hold::kPart) builder_.add_share(pick.place(), pick.amount);
  if (pick.hold != Pick::Hold::kShared || !rules_.policy.whole_nodes) return;
  const Tree& tree = ledger_.tree();
  if (const BranchId node = tree.branch(tree.word(pick.word).parent).node; node != kNone) {
    builder_.add_whole(tree.branch(node).place.word, only(tree.branch(node).place.bit));
  }
}

std::optional<Booking> Matcher::place_earliest(Shape& shape, Time duration) {
  std::optional<Booking> best;
  for (PlanVariant& variant : shape.variants) {
    const Time limit = best ? best->window.start : kHorizon;
    if (auto booking = place_earliest(shape, variant, duration, limit)) best = std::move(booking);
  }
  return best;
}

std::optional<Booking> Matcher::place_earliest(Shape& shape, PlanVariant& variant, Time duration,
                                               Time limit) {
  const bool monotone = variant.plan.monotone;
  const Time now = ledger_.now();
  if (now >= limit || (monotone && !variant.satisfiable)) return std::nullopt;
  const Time earliest = monotone ? variant.cache.earliest_start(ledger_, duration) : now;
  if (earliest == now) {
    const Window window = Window::from(now, duration);
    if (auto placement = place(shape, variant, window)) {
      return Booking{window, std::move(*placement)};
    }
  }
  auto booking = place_later(shape, variant, duration, std::max(earliest, now + 1), limit);
  if (monotone) {
    const Time start = booking ? booking->window.start : std::max(earliest, limit);
    variant.cache.note_earliest_start(duration, start);
  }
  return booking;
}

std::optional<Booking> Matcher::place_later(Shape& shape, PlanVariant& variant, Time duration,
                                            Time from, Time limit) {
  const NodeNeed need = node_need(variant.plan);
  std::optional<Openings> openings;
  // Openings look at every node, which pays once failed searches have cost as much.
  const std::uint64_t patience = effort().preorder_visits + ledger_.tree().facts(kNode).vertices;
  const bool nodes_count = has_countable_nodes(need, ledger_.tree());
  std::uint64_t tries = 0;

  for (Time t = from;;) {
    const std::optional<Time> end = ledger_.timetable().first_end_from(t);
    if (!end || *end >= limit) return std::nullopt;
    t = first_with_enough_units(variant.plan, *end, duration);
    if (t == *end && nodes_count && !openings &&
        (!need.step->exclusive || effort().preorder_visits + 16 * tries > patience)) {
      openings.emplace(ledger_, need, shape.rejections, t, duration);
    }
    if (t == *end && openings) t = openings->first_from(t);
    if (t != *end) continue;

    const Window window = Window::from(t, duration);
    if (auto placement = place(shape, variant, window)) {
      return Booking{window, std::move(*placement)};
    }
    ++t;
    // What is down can keep a job out for good, which one look past the last job shows.
    if (++tries == 8 && variant.plan.monotone && !place(shape, variant, kAfterAllJobs)) {
      return std::nullopt;
    }
  }
}

Time Matcher::first_with_enough_units(const Plan& plan, Time t, Time duration) const {
  for (const Demand& demand : plan.top.demands) {
    const Amount spare = ledger_.most_in_use_beside(demand.type, demand.units);
    if (spare < 0) return kHorizon;
    t = ledger_.timetable().use(demand.type).first_within(spare, t, duration);
  }
  return t;
}

}  // namespace rq
