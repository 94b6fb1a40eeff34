#include "match/plan/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "base/units.hpp"
#include "match/plan/analysis.hpp"
#include "match/plan/xor_slots.hpp"

namespace rq {
namespace {

/// Each allowed count is converted and rounded up by itself.
Count convert(const Count& count, std::string_view from, std::string_view to) {
  const auto converted = [&](Amount n) { return convert_units(n, from, to).value_or(n); };
  if (from == to) return count;
  if (count.is_fixed()) return Count(converted(count.min()));

  // A long series is an additive one. Its counts are listed no further than any pool could go.
  constexpr int kMaxListed = 4096;
  std::vector<Amount> listed;
  for (Amount n = count.max(); n > 0 && listed.size() <= kMaxListed;) {
    listed.push_back(converted(n));
    n = count.largest_within(n - 1);
  }
  if (listed.size() > kMaxListed) {
    const Amount below_max = count.largest_within(count.max() - 1);
    const Amount stride = count.max() - below_max;
    const Amount max = count.max() == kUnbounded ? kUnbounded : converted(count.max());
    return Count::series(converted(count.min()), max, '+', converted(stride));
  }
  Idset counts;
  for (; !listed.empty(); listed.pop_back()) counts.insert(listed.back());
  return Count::one_of(counts);
}

/// Gives the step the entry's count in the unit of the graph's pools of its type. Throws if the
/// units do not convert.
void set_count_and_unit(Step& step, const Entry& entry, const Graph& graph, std::string_view source,
                        Warnings& warnings) {
  step.count = entry.count;
  const Kind* first = nullptr;
  bool units_differ = false;
  for (const Kind& kind : graph.kinds()) {
    if (kind.type != step.type) continue;
    if (first == nullptr) first = &kind;
    units_differ |= kind.unit != first->unit;
    if (entry.unit.empty()) break;
    if (kind.unit.empty() && kind.size > 1) {
      warnings.push_back(
          Error::located(source, entry.line,
                         fmt::format("the machine's '{}' has no unit, so it is taken to be in {}",
                                     entry.type, entry.unit)));
      return;
    }
    if (!convert_units(1, entry.unit, kind.unit)) {
      throw Error(
          source, entry.line,
          fmt::format("cannot convert {} to the unit of the machine's '{}', which {}", entry.unit,
                      entry.type, kind.unit.empty() ? "has none" : "is " + kind.unit));
    }
  }
  if (first == nullptr) return;

  step.unit = units_differ ? base_unit(entry.unit) : first->unit;
  if (entry.unit.empty()) return;
  step.count = convert(entry.count, entry.unit, step.unit);
  if (!units_differ) return;
  for (const Kind& kind : graph.kinds()) {
    step.scales.push_back(convert_units(1, kind.unit, step.unit).value_or(1));
  }
}

void set_depths(Step& parent, std::uint8_t depth) {
  for (std::vector<Step>* steps : {&parent.with, &parent.draws, &parent.shapes}) {
    for (Step& step : *steps) {
      step.depth = depth;
      set_depths(step, step.shapes.empty() ? depth + 1 : depth);
    }
  }
}

class Planner {
 public:
  Planner(const Request& request, const Tree& tree, const Rules& rules, Warnings& warnings)
      : request_(request), tree_(tree), graph_(tree.graph()), rules_(rules), warnings_(warnings) {}

  Plan plan(const std::vector<Entry>& resources) {
    Plan plan;
    add_entries(plan.top, resources, {});
    if (plan.top.with.empty()) {
      fail(resources.front(), "nothing is asked of the dominant subsystem");
    }
    plan.is_itemized = resources.front().number != 0;
    if (plan.is_itemized) set_depths(plan.top, 0);
    analyse(plan, tree_, rules_);
    return plan;
  }

 private:
  /// What the entries above decide for those below.
  struct Context {
    bool exclusive = false;
    bool booked = false;
  };

  [[noreturn]] void fail(const Entry& entry, std::string_view cause) const {
    throw Error(request_.source, entry.line, cause);
  }

  void add_entries(Step& parent, const std::vector<Entry>& entries, Context context) {
    for (const Entry& entry : entries) {
      if (entry.type == "xor_slot") {
        throw UnknownType(request_.source, entry.line, "xor_slot needs the traverser -T flexible");
      }
      if (entry.type == "slot") {
        add_slot(parent, entry, context);
        continue;
      }
      Step step = vertex_step(entry, context);
      (step.role == Step::Role::kDraw ? parent.draws : parent.with).push_back(std::move(step));
    }
  }

  void add_slot(Step& parent, const Entry& entry, Context context) {
    Step slot{.role = Step::Role::kSlot,
              .entry = entry.number,
              .count = entry.count,
              .on_one_node = entry.on_one_node,
              .is_optional = entry.is_optional};
    if (entry.on_one_node && entry.constraint) {
      slot.rejections = std::make_shared<Rejections>(tree_, entry.constraint);
    }
    context.exclusive = true;
    add_entries(slot, entry.with, context);
    if (slot.with.empty()) fail(entry, "a slot needs a resource of the dominant subsystem");
    if (entry.ids) fail(entry, "a slot has no vertex, so `id` cannot apply to it");

    const auto sibling = std::ranges::find_if(parent.with, &Step::is_slot);
    if (parent.is_slot()) {
      hoist_members(parent, std::move(slot), entry);
    } else if (rules_.flexible && !entry.on_one_node && sibling != parent.with.end()) {
      add_alternative(*sibling, std::move(slot));
    } else {
      parent.with.push_back(std::move(slot));
    }
  }

  /// A slot within a slot has the same holder, so it only repeats its members.
  void hoist_members(Step& outer, Step inner, const Entry& entry) const {
    constexpr Amount kMaxRepeats = 1000;
    if (!inner.count.is_fixed() ||
        saturating_multiply(inner.count.min(), inner.with.size()) > kMaxRepeats) {
      fail(entry, fmt::format("a slot directly within a slot needs a fixed count, and may repeat "
                              "at most {} entries",
                              kMaxRepeats));
    }
    for (Amount i = 0; i < inner.count.min(); ++i) {
      outer.with.insert(outer.with.end(), inner.with.begin(), inner.with.end());
      outer.draws.insert(outer.draws.end(), inner.draws.begin(), inner.draws.end());
    }
  }

  static void add_alternative(Step& first, Step next) {
    if (first.shapes.empty()) {
      Step shape = std::move(first);
      first = {.role = Step::Role::kSlot, .count = shape.count};
      first.shapes.push_back(std::move(shape));
    }
    first.shapes.push_back(std::move(next));
  }

  Step vertex_step(const Entry& entry, Context context) {
    Step step{.entry = entry.number, .type = type_of(entry), .ids = entry.ids};
    set_count_and_unit(step, entry, graph_, request_.source, warnings_);
    if (const auto subsystem = drawn_from(step.type)) {
      if (!entry.with.empty()) {
        fail(entry, fmt::format("'{}' is drawn from the subsystem '{}', so it can have no `with`",
                                entry.type, graph_.subsystem_name(*subsystem)));
      }
      step.role = Step::Role::kDraw;
      step.subsystem = *subsystem;
      return step;
    }

    step.is_divisible = step.scales.empty() && are_all_divisible(step.type);
    const bool says_exclusive = entry.exclusive.value_or(false);
    step.whole = says_exclusive || (step.type == kNode && rules_.policy.whole_nodes);
    step.exclusive = step.whole || entry.exclusive.value_or(context.exclusive);
    context.exclusive |= says_exclusive;
    context.booked |= step.exclusive;
    add_entries(step, entry.with, context);
    if (entry.with.empty() && !context.booked) warn_if_not_booked(entry, step);
    return step;
  }

  bool are_all_divisible(TypeId type) const {
    const TypeFacts& facts = tree_.facts(type);
    return facts.any_divisible && facts.leaves == facts.vertices &&
           std::ranges::all_of(graph_.kinds(), [&](const Kind& kind) {
             return kind.type != type || kind.divisible;
           });
  }

  void warn_if_not_booked(const Entry& entry, const Step& step) {
    const TypeFacts& facts = tree_.facts(step.type);
    if (facts.any_divisible || facts.vertices == 0) return;
    if (rules_.policy.whole_nodes && tree_.nests(kNode, step.type)) return;
    const std::string warning = Error::located(
        request_.source, entry.line,
        fmt::format("'{0}' is shared, so it is looked for but not booked; put it in a slot, say "
                    "`exclusive: true`, or use --divisible={0}",
                    entry.type));
    if (std::ranges::find(warnings_, warning) == warnings_.end()) warnings_.push_back(warning);
  }

  TypeId type_of(const Entry& entry) const {
    if (const auto type = graph_.find_type(entry.type)) return *type;
    std::vector<std::string_view> known = {"slot"};
    for (TypeId type = 0; type < graph_.type_count(); ++type) {
      known.push_back(graph_.type_name(type));
    }
    throw UnknownType(request_.source, entry.line,
                      fmt::format("the machine has no resource of type '{}'{}", entry.type,
                                  did_you_mean(entry.type, known)));
  }

  std::optional<SubsystemId> drawn_from(TypeId type) const {
    if (tree_.facts(type).vertices > 0) return std::nullopt;
    const Branch& outside = tree_.branch(tree_.outside());
    for (const SubsystemId subsystem : rules_.auxiliary) {
      for (WordId w = outside.first_word; w < outside.end_word; ++w) {
        for (const Run& run : tree_.runs(w)) {
          const VertexId first = tree_.vertex_at({w, lowest_bit(run.mask)});
          if (run.type == type && graph_.belongs_to(subsystem, first)) return subsystem;
        }
      }
    }
    return std::nullopt;
  }

  const Request& request_;
  const Tree& tree_;
  const Graph& graph_;
  const Rules& rules_;
  Warnings& warnings_;
};

}  // namespace

std::vector<Plan> make_plans(const Request& request, const Tree& tree, const Rules& rules,
                             Warnings& warnings) {
  if (request.resources.empty()) throw Error(request.source, 0, "no resources are asked for");
  Planner planner(request, tree, rules, warnings);
  std::vector<Plan> plans;
  if (!rules.flexible) {
    plans.push_back(planner.plan(request.resources));
    return plans;
  }
  for (const std::vector<Entry>& resources : expand_xor_slots(request.resources, request.source)) {
    plans.push_back(planner.plan(resources));
  }
  return plans;
}

}  // namespace rq
