#include "engine/explain.hpp"

#include <fmt/core.h>

#include "base/sorting.hpp"
#include "engine/inquiry.hpp"
#include "engine/wording.hpp"
#include "ledger/footprint.hpp"

namespace rq {
namespace {

using Verdict = Explanation::Verdict;

std::optional<Window> window_to_explain(Engine& engine, const Query& query) {
  if (!engine.is_satisfiable(query)) return std::nullopt;
  return Window::from(engine.now(), query.request().duration);
}

Explanation::Level level_of(const Graph& graph, const Shortfall& shortfall) {
  const Step& step = *shortfall.step;
  Explanation::Level level{"", step.unit, "", shortfall.needed, shortfall.most};
  if (!shortfall.together) level.type = step.is_slot() ? "slot" : graph.type_name(step.type);
  if (shortfall.scope != kNone) level.scope = graph.type_name(shortfall.scope);
  if (shortfall.level != kNoVertex) level.scope = graph.path(step.subsystem, shortfall.level);
  return level;
}

void collect_draws(const Step& step, std::map<TypeId, const Step*>& draws) {
  for (const Step& draw : step.draws) draws.emplace(draw.type, &draw);
  for (const Step& below : step.with) collect_draws(below, draws);
  for (const Step& shape : step.shapes) collect_draws(shape, draws);
}

/// The census sees only that a node's entries fail together where a draw fails. Taking it again
/// with each type of draw by itself tells which.
void blame_draws(Engine& engine, const Query& query, const Plan& plan, std::optional<Window> window,
                 std::vector<NodeVerdict>& verdicts) {
  const auto fitting_with = [&](TypeId type) {
    Plan simpler = plan;
    keep_draws(simpler.top, type);
    Inquiry inquiry(engine, query, window, std::move(simpler));
    std::vector<bool> fits;
    for (const NodeVerdict& verdict : take_census(inquiry.search())) {
      fits.push_back(verdict.kind == NodeVerdict::Kind::kFits);
    }
    fits.resize(verdicts.size());
    return fits;
  };
  std::map<TypeId, const Step*> draws;
  collect_draws(plan.top, draws);
  std::vector<bool> unexplained = fitting_with(kNone);
  for (const auto& [type, draw] : draws) {
    const std::vector<bool> fits = fitting_with(type);
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      if (!unexplained[i] || fits[i]) continue;
      unexplained[i] = false;
      verdicts[i].kind = NodeVerdict::Kind::kLacks;
      verdicts[i].shortfall = {draw, draw->count.min(), 0, kNode};
    }
  }
}

/// A subsystem that has the type, if none that is matched on does.
std::optional<SubsystemId> unused_subsystem_with(const Engine& engine, const Step& step) {
  if (step.role != Step::Role::kVertex || step.type == kNone) return std::nullopt;
  if (engine.tree().facts(step.type).vertices > 0) return std::nullopt;
  const Graph& graph = engine.graph();
  for (SubsystemId s = 0; s < graph.subsystem_count(); ++s) {
    if (std::ranges::find(engine.subsystems(), s) != engine.subsystems().end()) continue;
    for (const EdgeRun& run : graph.edges(s)) {
      if (graph.type(run.first_child) == step.type) return s;
    }
  }
  return std::nullopt;
}

std::string reason_of(const Engine& engine, const Query& query, const Shortfall& shortfall,
                      bool of_free) {
  const Graph& graph = engine.graph();
  std::string reason = describe(graph, shortfall, of_free);
  if (const auto subsystem = unused_subsystem_with(engine, *shortfall.step)) {
    return fmt::format("{} (there is some in the subsystem '{}'; add that to -S)", reason,
                       graph.subsystem_name(*subsystem));
  }
  return query.request().constraint ? reason + " (counting the nodes that it may use)" : reason;
}

void count_causes(const Graph& graph, const std::vector<NodeVerdict>& verdicts, bool of_free,
                  Explanation& explanation) {
  std::map<std::string, std::pair<Amount, NodeVerdict>> by_cause;
  explanation.nodes = std::ssize(verdicts);
  for (const NodeVerdict& verdict : verdicts) {
    if (verdict.kind == NodeVerdict::Kind::kFits) {
      ++explanation.fitting_nodes;
    } else {
      ++by_cause.try_emplace(describe(graph, verdict, of_free, true), 0, verdict)
            .first->second.first;
    }
  }
  for (const auto& cause : by_cause) {
    const auto& [nodes, verdict] = cause.second;
    explanation.causes.push_back({nodes, describe(graph, verdict, of_free, nodes != 1)});
  }
  std::ranges::stable_sort(explanation.causes, std::greater(), &Explanation::Cause::nodes);
}

/// The jobs that run in the window on any of the placement or, if that is null, on anything. The
/// referee may add to them, and take from them.
std::vector<JobId> jobs_on(Engine& engine, const Query& query, Window window,
                           const Placement* placement) {
  using enum Referee::Stance;
  std::optional<Footprint> wanted;
  if (placement != nullptr) wanted.emplace(engine.tree(), *placement);
  Referee* const referee = engine.referee();
  std::vector<JobId> jobs;
  for (const auto& [id, booking] : engine.ledger().bookings()) {
    const auto stance = referee == nullptr ? kNeutral : referee->stance(query.request(), booking);
    if (booking.window.overlaps(window) && stance != kMustStay &&
        (!wanted || stance == kRepels || wanted->conflicts_with(booking.placement))) {
      jobs.push_back(id);
    }
  }
  std::ranges::sort(jobs);
  return jobs;
}

/// A shared vertex with nothing exclusive below it must be open, but is in no placement.
bool holds_all_it_matches(const Step& step) {
  return step.with.empty() ? step.exclusive : std::ranges::all_of(step.with, holds_all_it_matches);
}

/// The jobs whose cancelling would let the request fit now, by rising id; none if that would not
/// do. Those on the resources that it would get `later` are tried first.
std::vector<JobId> jobs_in_the_way(Engine& engine, const Query& query,
                                   const std::optional<Booking>& later) {
  const Window window = Window::from(engine.now(), query.request().duration);
  const auto place_without = [&](const std::vector<JobId>& jobs) {
    const Engine::Trial trial(engine);
    for (const JobId id : jobs) engine.cancel(id);
    return engine.place(query, window);
  };
  // With all that it would get vacated, a monotone plan is sure to fit, unless some jobs must stay.
  const bool all_may_go = !engine.referee() || !engine.referee()->emptied(query.request());
  const std::shared_ptr<const Shape> shape = engine.shape_of(query);
  const bool is_sure =
      all_may_go && std::ranges::all_of(shape->variants, [](const PlanVariant& variant) {
        return variant.plan.monotone && holds_all_it_matches(variant.plan.top);
      });
  const auto jobs_at = [&](const Placement* placement) {
    return jobs_on(engine, query, window, placement);
  };
  std::vector<JobId> jobs;
  if (later) jobs = jobs_at(&later->placement);
  if (!later || !(is_sure || place_without(jobs))) {
    const std::optional<Placement> placement =
        all_may_go ? engine.place(query, kAfterAllJobs) : place_without(jobs_at(nullptr));
    if (!placement) return {};
    jobs = jobs_at(&*placement);
    if (!is_sure && !place_without(jobs)) jobs = jobs_at(nullptr);
  }
  // Each is spared if the rest will do. A try cancels all the others, so a long list stays whole.
  constexpr std::size_t kMaxJobsToTry = 128;
  for (std::size_t i = jobs.size() <= kMaxJobsToTry ? jobs.size() : 0; i-- > 0;) {
    std::vector<JobId> others = jobs;
    others.erase(others.begin() + i);
    if (place_without(others)) jobs = std::move(others);
  }
  // What is reserved for a running job to grow into is booked under its id, negated.
  for (JobId& id : jobs) id = std::abs(id);
  sort_without_repeats(jobs);
  return jobs;
}

}  // namespace

Explanation explain(Engine& engine, const Query& query) {
  Explanation explanation;
  std::shared_ptr<const Shape> shape;
  try {
    shape = engine.shape_of(query);
  } catch (const UnknownType& error) {
    explanation.verdict = Verdict::kNever;
    explanation.reason = error.what();
    return explanation;
  }
  const std::optional<Booking> booking =
      engine.place_earliest(query, {engine.now(), kHorizon}, query.request().duration);
  const bool gave_up = engine.gave_up() || shape->gave_up;
  if (booking) {
    explanation.start = booking->window.start;
    explanation.verdict = explanation.start == engine.now() ? Verdict::kNow : Verdict::kLater;
  } else if (gave_up) {
    explanation.verdict = Verdict::kUnknown;
  } else {
    explanation.verdict = engine.is_satisfiable(query) ? Verdict::kBlocked : Verdict::kNever;
  }
  if (explanation.verdict == Verdict::kLater || explanation.verdict == Verdict::kBlocked) {
    explanation.in_the_way = jobs_in_the_way(engine, query, booking);
  }

  const std::optional<Window> window = window_to_explain(engine, query);
  if (asks_for_tasks(engine, query.request())) {
    std::string reason = survey_tasks(engine, query, window, explanation);
    if (explanation.verdict != Verdict::kNow) explanation.reason = std::move(reason);
    return explanation;
  }
  Inquiry inquiry(engine, query, window);
  if (explanation.verdict != Verdict::kNow) {
    const Shortfall shortfall = find_shortfall(inquiry.search());
    explanation.level = level_of(engine.graph(), shortfall);
    explanation.reason = reason_of(engine, query, shortfall, window.has_value());
  }
  std::vector<NodeVerdict> verdicts = take_census(inquiry.search());
  if (inquiry.plan().draws) blame_draws(engine, query, inquiry.plan(), window, verdicts);
  count_causes(engine.graph(), verdicts, window.has_value(), explanation);
  return explanation;
}

std::string reason_for_refusal(Engine& engine, const Query& query) {
  const std::optional<Window> window = window_to_explain(engine, query);
  if (asks_for_tasks(engine, query.request())) {
    Explanation unused;
    return survey_tasks(engine, query, window, unused);
  }
  Inquiry inquiry(engine, query, window);
  return reason_of(engine, query, find_shortfall(inquiry.search()), window.has_value());
}

std::vector<VertexId> candidates(Engine& engine, const Query& query) {
  const Window window = Window::from(engine.now(), query.request().duration);
  const std::optional<Placement> placement = engine.place(query, window);
  if (!placement) return {};

  const Tree& tree = engine.tree();
  std::vector<Place> nodes;
  for (const VertexId node : nodes_of(tree, *placement)) nodes.push_back(tree.place_of(node));
  const Query plain(engine.is_refereed(query) ? engine.referee()->frozen(query.request())
                                              : query.request());
  const std::shared_ptr<const Shape> shape = engine.shape_of(plain);
  for (const PlanVariant& variant : shape->variants) {
    Inquiry inquiry(engine, plain, window, variant.plan);
    if (!place_plan(inquiry.search())) continue;
    for (const NodeVerdict& verdict : take_census(inquiry.search())) {
      if (verdict.kind == NodeVerdict::Kind::kFits) nodes.push_back(verdict.place);
    }
  }
  std::ranges::sort(nodes, [&](Place a, Place b) { return tree.precedes(a, b); });
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());

  std::vector<VertexId> vertices;
  vertices.reserve(nodes.size());
  for (const Place node : nodes) vertices.push_back(tree.vertex_at(node));
  return vertices;
}

}  // namespace rq
