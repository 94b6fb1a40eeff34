#include "t/match/model.hpp"

#include <algorithm>
#include <set>

#include "base/units.hpp"

namespace rq::model {
namespace {

using enum Operation;

/// Of entries side by side, the one that needs the most counts; of shapes, the one that needs
/// least.
Amount least_nodes(const Wants& wants, bool flexible) {
  std::vector<Amount> each;
  for (const Want& want : wants) {
    const bool is_node = !want.is_slot && want.type == kNode;
    const Amount nodes = want.count.min() * (is_node ? 1 : least_nodes(want.with, flexible));
    each.push_back(want.on_one_node ? 1 : nodes);
  }
  if (each.empty()) return 0;
  return flexible && wants.front().is_slot ? std::ranges::min(each) : std::ranges::max(each);
}

}  // namespace

bool allocates(Operation op) {
  return op == kAllocate || op == kAllocateOrElseReserve || op == kAllocateWithSatisfiability;
}

Model::Model(const Engine& engine, Ranking ranking)
    : world_(engine.graph(), engine.subsystems().front()),
      ranking_(ranking),
      flexible_(engine.settings().traverser == "flexible"),
      auxiliary_(engine.subsystems().begin() + 1, engine.subsystems().end()),
      filters_(engine.filter_rules().begin(), engine.filter_rules().end()) {}

Want Model::want_of(const Entry& entry, bool exclusive) const {
  const Graph& graph = world_.graph();
  Want want{.is_slot = entry.type == "slot" || entry.type == "xor_slot",
            .count = entry.count,
            .exclusive = entry.exclusive.value_or(exclusive),
            .whole = entry.exclusive.value_or(false),
            .ids = entry.ids,
            .on_one_node = entry.on_one_node,
            .constraint = entry.constraint.get(),
            .number = entry.number};
  if (want.is_slot) return want;
  want.type = *graph.find_type(entry.type);
  for (const Kind& kind : graph.kinds()) {
    if (kind.type != want.type || entry.unit.empty()) continue;
    want.count = Count(*convert_units(entry.count.min(), entry.unit, kind.unit));
  }
  if (world_.has_below(world_.root(), want.type)) return want;
  for (const SubsystemId s : auxiliary_) {
    for (VertexId v = 0; v < graph.size(); ++v) {
      if (graph.type(v) == want.type && graph.belongs_to(s, v)) want.drawn_from = s;
    }
  }
  return want;
}

std::vector<Wants> Model::expand(const std::vector<Entry>& entries, bool exclusive) const {
  std::vector<Wants> lists = {{}};
  const auto multiply = [&](const Wants& choices) {
    std::vector<Wants> longer;
    for (const Wants& list : lists) {
      for (const Want& choice : choices) longer.emplace_back(list).push_back(choice);
    }
    lists = std::move(longer);
  };
  Wants xor_choices;
  for (const Entry& entry : entries) {
    Want want = want_of(entry, exclusive);
    Wants choices;
    for (Wants& with : expand(entry.with, exclusive || want.is_slot || want.whole)) {
      want.with = std::move(with);
      (entry.type == "xor_slot" ? xor_choices : choices).push_back(want);
    }
    if (ranking_.whole_nodes && entry.type == "node" && !entry.with.empty()) {
      for (Want& choice : choices) choice.exclusive = choice.whole = true;
    }
    if (!choices.empty()) multiply(choices);
  }
  if (!xor_choices.empty()) multiply(xor_choices);
  return lists;
}

std::vector<Wants> Model::alternatives(const Request& request) const {
  return expand(request.resources, false);
}

Question Model::question(const World& world, const Request& request, Window window,
                         PlanVariant reading) const {
  return {world, ranking_, flexible_, request.constraint.get(), window, reading};
}

std::vector<Time> Model::starts(Operation op) const {
  if (op == kSatisfiability) return {};
  std::set<Time> times = {now_};
  if (op == kAllocateOrElseReserve || op == kWithoutAllocatingFuture) {
    for (const auto& [id, job] : world_.jobs()) times.insert(job.window.end);
  }
  times.erase(kHorizon);
  return {times.begin(), times.end()};
}

Expected Model::answer(Operation op, const Request& request) const {
  Expected expected{.id = next_job_id_};
  const auto place = [&](const World& world, const Wants& wants, Window window,
                         PlanVariant reading) {
    Finding finding = search(question(world, request, window, reading), wants);
    expected.is_open |= finding.was_blocked;
    return std::move(finding.holding);
  };

  const World empty = world_.emptied();
  bool is_satisfiable = false;
  std::vector<std::pair<Wants, PlanVariant>> tries;
  for (const Wants& wants : alternatives(request)) {
    tries.emplace_back(wants, PlanVariant{});
    for (const PlanVariant reading : {PlanVariant{}, {true, false}, {false, true}, {true, true}}) {
      if (!place(empty, wants, {0, kHorizon}, reading)) continue;
      is_satisfiable = true;
      if (reading.shares_ranges || reading.nodes_hold) tries.emplace_back(wants, reading);
      if (draws(wants) && !reading.shares_ranges && !reading.nodes_hold) {
        tries.emplace_back(wants, PlanVariant{true, false});
      }
      break;
    }
  }

  for (const Time start : starts(op)) {
    const Window window = Window::from(start, request.duration);
    for (const auto& [wants, reading] : tries) {
      if (std::optional<Holding> holding = place(world_, wants, window, reading)) {
        expected.job = {window, std::move(*holding)};
        return expected;
      }
    }
  }
  if (op == kAllocate || op == kWithoutAllocating) return expected;
  // When too few nodes are up or meet the constraint, only one operation says so.
  const bool lacks_nodes = op != kSatisfiability && has_too_few_nodes(request);
  expected.is_unsatisfiable = lacks_nodes ? op == kAllocateWithSatisfiability : !is_satisfiable;
  return expected;
}

bool Model::has_too_few_nodes(const Request& request) const {
  const Graph& graph = world_.graph();
  Amount usable = 0;
  for (const VertexId node : world_.subtree(world_.root())) {
    if (graph.type(node) != kNode) continue;
    VertexId v = node;
    while (v != kNoVertex && !graph.is_down(v)) v = world_.parent(v);
    if (v == kNoVertex && (!request.constraint || request.constraint->admits(graph, node))) {
      ++usable;
    }
  }
  return std::ranges::all_of(alternatives(request), [&](const Wants& wants) {
    return least_nodes(wants, flexible_) > usable;
  });
}

std::optional<TypeId> Model::weighed_type(TypeId type) const {
  std::set<TypeId> own;
  std::set<TypeId> common;
  for (const FilterRule& rule : filters_) {
    if (rule.high == type) own.insert(rule.low);
  }
  for (const FilterRule& rule : filters_) {
    if (!rule.high && rule.low != type && !own.contains(rule.low)) common.insert(rule.low);
  }
  if (!common.empty()) return *common.rbegin();
  return own.empty() ? std::nullopt : std::optional(*own.rbegin());
}

void Model::note_match(JobId id, const Job& job, bool is_booked) {
  if (is_booked) world_.add(id, job);
  std::set<VertexId> through;
  for (const auto& [vertex, amount] : job.holding) {
    for (VertexId v = vertex; v != kNoVertex; v = world_.parent(v)) through.insert(v);
  }
  for (const VertexId v : through) {
    const std::optional<TypeId> type = weighed_type(world_.graph().type(v));
    if (!type || world_.children(v).empty()) continue;
    Amount count = 0;
    bool takes_children = false;
    for (const VertexId below : world_.subtree(v)) {
      if (below == v) continue;
      takes_children |= through.contains(below);
      if (world_.graph().type(below) == *type) count += world_.units_left(below, {now_, now_ + 1});
    }
    if (count > 0 || world_.has_below(v, *type) || (is_booked && takes_children)) {
      world_.set_weight(v, count);
    }
  }
}

std::vector<JobId> Model::advance_to(Time t) {
  std::set<std::pair<Time, JobId>> ends;
  for (const auto& [id, job] : world_.jobs()) {
    if (job.window.end <= t) ends.emplace(job.window.end, id);
  }
  std::vector<JobId> ended;
  for (const auto& [end, id] : ends) world_.remove(ended.emplace_back(id));
  now_ = t;
  return ended;
}

}  // namespace rq::model
