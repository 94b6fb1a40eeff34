#include "match/matcher.hpp"

#include "match/plan/analysis.hpp"
#include "match/search/counting.hpp"
#include "match/search/itemize.hpp"
#include "match/search/node_opening.hpp"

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

/// Whether what a search learns of a vertex holds for any count of the plan's one top entry. It may
/// not where a holder makes only as many slots as are wanted, and a later one can be the best.
bool learns_for_any_count(const Plan& plan, const Tree& tree, const Policy& policy) {
  if (!plan.offers_are_monotone || plan.top.with.size() != 1) return false;
  const Step& step = plan.top.with.front();
  const auto is_undivided = [&](const Step& member) {
    return !tree.facts(member.type).any_divisible;
  };
  return !step.is_slot() || policy.stops_early || policy.by_load() ||
         (!step.on_one_node && std::ranges::all_of(step.with, is_undivided));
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
  std::vector<Plan> plans = make_plans(request, ledger_.tree(), rules_, warnings);
  for (Plan& plan : plans) {
    const bool shares =
        plans.size() == 1 && learns_for_any_count(plan, ledger_.tree(), rules_.policy);
    add_variants(*shape, {std::move(plan), shares ? cache_for_any_count(request) : SearchCache()});
  }
  shape->has_warnings = warnings.size() > earlier_warnings;
  if (request.constraint) shape->filters.push_back(request.constraint);
  for (const Entry* entry : entries_of(request)) {
    if (entry->constraint) shape->filters.push_back(entry->constraint);
  }
  make_room_for_a_shape();
  return shapes_[std::move(key)] = shape;
}

SearchCache Matcher::cache_for_any_count(const Request& request) {
  std::shared_ptr<SearchCache::OfVertices>& shared = of_vertices_[shape_key_for_any_count(request)];
  if (!shared) shared = std::make_shared<SearchCache::OfVertices>();
  return SearchCache(shared);
}

void Matcher::add_variants(Shape& shape, PlanVariant literal) {
  const bool may_share = has_ranges_below_slots(literal.plan.top, literal.plan.draws);
  const bool may_run_short = may_share && literal.plan.draws;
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
    looser.offers_are_monotone = looser.monotone &= looser.entries_are_monotone;
    if (add_variant(shape, {std::move(looser), SearchCache()})) return;
    shape.variants.pop_back();
  }
}

bool Matcher::add_variant(Shape& shape, PlanVariant added) {
  PlanVariant& variant = shape.variants.emplace_back(std::move(added));
  variant.node_demand = node_demand_of(variant.plan, ledger_.tree());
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
  if (shapes_.size() >= kMaxShapes || bytes > kMaxBytes) forget();
}

void Matcher::property_changed(std::string_view property) {
  const bool ranks_by_it = !workspace_.ranking.by_id();
  if (ranks_by_it) workspace_.ranking.forget();
  of_vertices_.clear();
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
    std::vector<Grant> grants = placement.grants.copy();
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
    const Amount needed = least_nodes(variant.plan);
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

bool Matcher::has_room(Shape& shape, Window window) {
  return std::ranges::any_of(shape.variants, [&](PlanVariant& variant) {
    const Plan& plan = variant.plan;
    if (!is_countable(plan, ledger_.tree())) return place(shape, variant, window).has_value();
    if (is_ruled_out(variant, window)) return false;
    Search search(workspace_, plan, variant.cache, shape.rejections, window);
    return count_offers(search) >= plan.top.with.front().count.min();
  });
}

Amount Matcher::lack_beside(Shape& shape, Window window, std::span<const BranchId> nodes) {
  PlanVariant& variant = shape.variants.front();
  if (shape.variants.size() > 1 || !is_countable(variant.plan, ledger_.tree()) ||
      variant.node_demand.step != variant.plan.top.with.data()) {
    return 0;
  }
  Search search(workspace_, variant.plan, variant.cache, shape.rejections, window);
  return count_lack_beside(search, nodes);
}

Amount Matcher::most_from(const Shape& shape, Window window,
                          std::span<const BranchId> nodes) const {
  NodeOpening opening(ledger_, shape.variants.front().node_demand, window.end - window.start);
  Amount most = 0;
  for (const BranchId node : nodes) {
    most = saturating_add(most, opening.units_at(node, window.start));
  }
  return most;
}

bool Matcher::is_ruled_out(const PlanVariant& variant, std::optional<Window> window) const {
  if (variant.plan.monotone && !variant.satisfiable) return true;
  if (!window) return false;
  if (window->start >= window->end) return true;
  const Time t = window->start;
  for (const Demand& demand : variant.plan.top.demands) {
    if (t == ledger_.now() && ledger_.is_short_of(demand.type, demand.units)) return true;
  }
  return t == ledger_.now() && ledger_.has_reservations() &&
         first_with_enough_units(variant, {t, t + 1}, window->end - t) > t;
}

std::optional<Placement> Matcher::place(Shape& shape, PlanVariant& variant,
                                        std::optional<Window> window, std::span<const Place> avoid,
                                        Hints hints) {
  if (is_ruled_out(variant, window)) return std::nullopt;
  const Plan& plan = variant.plan;
  Search search(workspace_, plan, variant.cache, shape.rejections, window);
  const bool remembers_failure = search.caches && plan.monotone;
  if (remembers_failure && variant.cache.has_failed()) return std::nullopt;
  if (!hints.hopeless.empty()) search.memory.hopeless = hints.hopeless.data();
  search.is_narrow = hints.is_narrow;
  for (const Place place : avoid) search.tentative.rule_out(place);
  ++effort().searches;
  ++searches_;
  if (!place_plan(search)) {
    if (remembers_failure && avoid.empty()) variant.cache.has_failed() = !effort().gave_up;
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

}  // namespace rq
