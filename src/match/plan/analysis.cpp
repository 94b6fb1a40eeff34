#include "match/plan/analysis.hpp"

#include <algorithm>
#include <set>

namespace rq {
namespace {

void add(std::vector<Demand>& total, TypeId type, Amount units) {
  const auto known = std::ranges::find(total, type, &Demand::type);
  if (known == total.end()) {
    total.push_back({type, units});
  } else {
    known->units = saturating_add(known->units, units);
  }
}

/// The types of the vertices that an entry itself takes.
std::vector<TypeId> head_types(const Step& step) {
  if (!step.is_slot()) return {step.type};
  std::vector<TypeId> types;
  for (const std::vector<Step>* members : {&step.with, &step.shapes}) {
    for (const Step& member : *members) {
      for (const TypeId type : head_types(member)) types.push_back(type);
    }
  }
  return types;
}

class Analyser {
 public:
  Analyser(Plan& plan, const Tree& tree) : plan_(plan), tree_(tree) {}

  void analyse(Step& step) {
    for (Step& shape : step.shapes) analyse(shape);
    for (Step& below : step.with) {
      analyse(below);
      if (!below.is_optional) add_demands(step.demands, below, below.count.min(), tree_);
    }
    step.demands_from_above = step.demands;
    if (step.type != kNone && tree_.facts(step.type).smallest > 0) {
      add(step.demands_from_above, step.type, 1);
    }

    step.with_competes = any_compete(step.with, &step == &plan_.top);
    plan_.competes |= step.with_competes;
    plan_.draws |= !step.draws.empty();
    for (const Step& draw : step.draws) plan_.draws_vary |= !draw.count.is_fixed();
    plan_.entries_are_monotone &= (!step.with_competes || &step == &plan_.top) &&
                                  step.shapes.empty() && (!step.is_slot() || cuts_evenly(step));
    if (step.whole && std::ranges::find(whole_types_, step.type) == whole_types_.end()) {
      whole_types_.push_back(step.type);
    }
  }

  /// One entry's `exclusive: true` holds for every vertex of its type, unless the request has two
  /// entries of one type side by side: those are meant to differ.
  void spread_wholeness(const Policy& policy) {
    if (!repeats_a_type_) plan_.whole_types = whole_types_;
    if (policy.whole_nodes) plan_.whole_types.push_back(kNode);
    mark_whole(plan_.top);
    std::erase_if(plan_.whole_types, [&](TypeId type) {
      return tree_.facts(type).leaves == tree_.facts(type).vertices;
    });
  }

 private:
  void mark_whole(Step& step) {
    // A shared entry with nothing below it holds nothing, so there is nothing to take whole.
    if (!step.with.empty() &&
        std::ranges::find(plan_.whole_types, step.type) != plan_.whole_types.end()) {
      step.whole = step.exclusive = true;
    }
    for (Step& shape : step.shapes) mark_whole(shape);
    for (Step& below : step.with) mark_whole(below);
  }

  bool any_compete(const std::vector<Step>& siblings, bool at_top) {
    if (siblings.size() < 2) return false;
    bool compete = std::ranges::count_if(siblings, &Step::is_slot) > 1;
    // Of the siblings so far: each type, and whether a slot takes it.
    std::set<std::pair<TypeId, bool>> earlier;
    for (const Step& sibling : siblings) {
      const std::vector<TypeId> types = head_types(sibling);
      for (const TypeId x : types) {
        for (const auto& [y, is_in_slot] : earlier) {
          // At the top, a vertex of one entry's type is not passed through for another.
          const bool may_nest = !at_top || sibling.is_slot() || is_in_slot;
          repeats_a_type_ |= x == y;
          compete |= x == y || (may_nest && (tree_.nests(x, y) || tree_.nests(y, x)));
        }
      }
      for (const TypeId type : types) earlier.emplace(type, sibling.is_slot());
    }
    return compete;
  }

  /// With a range or pools of several sizes, fewer free children can make more slots.
  bool cuts_evenly(const Step& slot) const {
    return slot.count.max() == 1 || std::ranges::all_of(slot.with, [&](const Step& member) {
             const TypeFacts& facts = tree_.facts(member.type);
             const bool one_size = facts.smallest >= facts.largest && member.scales.empty();
             const bool divisible =
                 member.is_divisible || (facts.any_divisible && facts.all_groups_even);
             return member.count.is_fixed() &&
                    (one_size || divisible || is_even_here(slot, member));
           });
  }

  /// Sizes differ between holders but not within one, and no holder looks through to several.
  bool is_even_here(const Step& slot, const Step& member) const {
    return tree_.facts(member.type).all_groups_even && member.scales.empty() &&
           !may_look_through(slot);
  }

  bool may_look_through(const Step& slot) const {
    const Step* const above = step_above(plan_.top, slot);
    if (above == &plan_.top && !slot.on_one_node) return false;
    const TypeId holder = slot.on_one_node ? kNode : above->type;
    for (BranchId b = 0; b < tree_.branch_count(); ++b) {
      if (tree_.branch(b).type != holder) continue;
      for (const Step& member : slot.with) {
        if (tree_.group(b, member.type) == nullptr && tree_.has_below(b, member.type)) return true;
      }
    }
    return false;
  }

  static const Step* step_above(const Step& from, const Step& wanted) {
    for (const std::vector<Step>* list : {&from.with, &from.shapes}) {
      for (const Step& below : *list) {
        if (&below == &wanted) return &from;
        if (const Step* const found = step_above(below, wanted)) return found;
      }
    }
    return nullptr;
  }

  Plan& plan_;
  const Tree& tree_;
  std::vector<TypeId> whole_types_;
  bool repeats_a_type_ = false;
};

/// Returns whether the entries, so many times over, are nothing more than such orders.
bool add_leaf_orders(const Step& parent, Amount bundles, std::vector<LeafOrder>& orders) {
  return !parent.with_competes && std::ranges::all_of(parent.with, [&](const Step& entry) {
    if (!entry.count.is_fixed()) return false;
    if (entry.is_slot()) {
      return entry.shapes.empty() && entry.draws.empty() && !entry.on_one_node &&
             add_leaf_orders(entry, entry.count.min(), orders);
    }
    orders.push_back({entry.type, entry.exclusive, entry.count.min(), bundles});
    return entry.takes_any();
  });
}

void find_leaf_orders(Step& step) {
  for (Step& shape : step.shapes) find_leaf_orders(shape);
  for (Step& below : step.with) find_leaf_orders(below);
  if (step.type != kNone && !add_leaf_orders(step, 1, step.leaf_orders)) step.leaf_orders.clear();
}

/// Whether the entries are granted alike wherever there is the same room. A node's score counts for
/// each vertex, and so could tip a choice among slots that take unequally many. Slots of divisible
/// pools are made with no surplus to choose from.
bool are_rigid(const Step& parent, const Tree& tree, const Policy& policy) {
  const bool may_tip =
      policy.node_centric && parent.is_slot() && !has_divisible_member(parent, tree);
  return !parent.with_competes && parent.shapes.empty() &&
         std::ranges::all_of(parent.with, [&](const Step& entry) {
           return entry.count.is_fixed() && entry.scales.empty() && !entry.on_one_node &&
                  (!may_tip || tree.facts(entry.type).all_groups_even) &&
                  are_rigid(entry, tree, policy);
         });
}

void find_twins(Step& step, const Tree& tree, const Policy& policy) {
  for (Step& shape : step.shapes) find_twins(shape, tree, policy);
  for (Step& below : step.with) find_twins(below, tree, policy);
  step.twins_offer_alike = step.type != kNone && !step.ids && step.scales.empty() &&
                           !holds_nodes(step.type, tree) && are_rigid(step, tree, policy);
}

Amount least_nodes_below(const Step& parent, Amount multiplier);

Amount least_nodes_of(const Step& step, Amount multiplier) {
  const Amount least = saturating_multiply(multiplier, step.count.min());
  if (step.type == kNode) return least;
  if (step.on_one_node) return 1;
  if (step.shapes.empty()) return least_nodes_below(step, least);
  Amount of_any_shape = kUnbounded;
  for (const Step& shape : step.shapes) {
    of_any_shape = std::min(of_any_shape, least_nodes_of(shape, multiplier));
  }
  return of_any_shape;
}

Amount least_nodes_below(const Step& parent, Amount multiplier) {
  Amount greatest = 0;
  for (const Step& step : parent.with) {
    if (!step.is_optional) greatest = std::max(greatest, least_nodes_of(step, multiplier));
  }
  return greatest;
}

/// Whether the step and all below it have fixed counts, and draw only on divisible pools.
bool is_fixed_throughout(const Step& step, const Graph& graph) {
  const auto is_fixed_share = [&](const Step& draw) {
    return draw.count.is_fixed() && draw.scales.empty() &&
           std::ranges::all_of(graph.kinds(), [&](const Kind& kind) {
             return kind.type != draw.type || kind.divisible;
           });
  };
  return step.count.is_fixed() && std::ranges::all_of(step.draws, is_fixed_share) &&
         std::ranges::all_of(step.with,
                             [&](const Step& below) { return is_fixed_throughout(below, graph); });
}

/// Whether each node's draws are one fixed sum from the same levels, whatever it gives.
bool nodes_draw_alike(const Step& top, const Tree& tree, std::span<const SubsystemId> auxiliary) {
  if (top.with.size() != 1 || top.with[0].type != kNode || tree.nests(kNode, kNode)) return false;
  Step node = top.with[0];
  node.count = Count(1);
  bool is_alike = is_fixed_throughout(node, tree.graph());
  const auto is_in_a_node = [&](VertexId v) {
    return tree.branch(tree.parent_of(tree.place_of(v))).node != kNone;
  };
  for (const SubsystemId s : auxiliary) {
    tree.graph().for_each_edge(s, [&](VertexId parent, VertexId child) {
      is_alike = is_alike && !is_in_a_node(parent) && !is_in_a_node(child);
    });
  }
  return is_alike;
}

/// The first entry below the step, slots aside, for which `test` holds.
template <typename Test>
const Step* find_entry(const Step& parent, const Test& test) {
  for (const std::vector<Step>* steps : {&parent.with, &parent.shapes}) {
    for (const Step& step : *steps) {
      const Step* const found = step.is_slot() ? find_entry(step, test)
                                : test(step)   ? &step
                                               : nullptr;
      if (found != nullptr) return found;
    }
  }
  return nullptr;
}

/// The step that the search is at when it reaches the place, or null if it never does.
const Step* step_at(const Step& top, const Tree& tree, Place place) {
  const BranchId parent = tree.parent_of(place);
  const Step* const above =
      parent == Tree::kTop ? &top : step_at(top, tree, tree.branch(parent).place);
  if (above == nullptr) return nullptr;
  const TypeId type = tree.run_at(place).type;
  if (const Step* matched = find_entry(*above, [&](const Step& s) { return s.type == type; })) {
    return matched;
  }
  const auto is_deeper = [&](const Step& s) { return tree.group(parent, s.type) == nullptr; };
  return above == &top || find_entry(*above, is_deeper) != nullptr ? above : nullptr;
}

/// A vertex with several parents is offered once, by the first way that the request's levels lead
/// down. Returns where the other ways begin.
std::vector<Place> find_detours(const Step& top, const Tree& tree) {
  std::vector<Place> places;
  for (const auto& repeat : tree.repeats()) {
    places.insert(places.end(), repeat.second.begin(), repeat.second.end());
  }
  std::ranges::sort(places, [&](Place a, Place b) { return tree.precedes(a, b); });

  std::vector<Place> detours;
  std::set<VertexId> met;
  for (const Place place : places) {
    if (!detours.empty() && tree.is_within(place, detours.back())) continue;
    if (step_at(top, tree, place) != nullptr && !met.insert(tree.vertex_at(place)).second) {
      detours.push_back(place);
    }
  }
  return detours;
}

}  // namespace

void add_demands(std::vector<Demand>& total, const Step& step, Amount count, const Tree& tree) {
  Amount offers = count;
  if (!step.is_slot()) {
    if (!step.scales.empty()) count = 1;
    add(total, step.type, count);
    offers = divide_rounding_up(count, std::max<Amount>(tree.facts(step.type).largest, 1));
  }
  for (const Demand& demand : step.demands) {
    add(total, demand.type, saturating_multiply(demand.units, offers));
  }
}

void analyse(Plan& plan, const Tree& tree, const Rules& rules) {
  const Policy& policy = rules.policy;
  Analyser analyser(plan, tree);
  analyser.analyse(plan.top);
  plan.offers_are_monotone =
      plan.entries_are_monotone && !plan.competes &&
      (!plan.draws || (!policy.by_load() && nodes_draw_alike(plan.top, tree, rules.auxiliary)));
  plan.entries_are_monotone &= !plan.draws;
  plan.monotone = plan.entries_are_monotone && !plan.competes;
  analyser.spread_wholeness(policy);
  find_leaf_orders(plan.top);
  if (plan.entries_are_monotone) find_like_entries(plan.top);
  plan.detours = find_detours(plan.top, tree);
  if (!plan.draws && !policy.by_load() && policy.basis != Policy::Basis::kPerformanceClass) {
    find_twins(plan.top, tree, policy);
  }
}

bool has_divisible_member(const Step& slot, const Tree& tree) {
  return std::ranges::any_of(
      slot.with, [&](const Step& member) { return tree.facts(member.type).any_divisible; });
}

Amount least_nodes(const Plan& plan) { return least_nodes_below(plan.top, 1); }

}  // namespace rq
