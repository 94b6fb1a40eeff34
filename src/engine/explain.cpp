#include "engine/explain.hpp"

#include <algorithm>
#include <map>

#include "engine/wording.hpp"
#include "match/matcher.hpp"

namespace rq {
namespace {

using Verdict = Explanation::Verdict;

/// The reading to speak of: the one that can fit, or else the most lenient form of the first.
Plan plan_to_explain(const Shape& shape) {
  const auto fitting = std::ranges::find_if(shape.readings, &Reading::satisfiable);
  Plan plan = (fitting == shape.readings.end() ? shape.readings.front() : *fitting).plan;
  plan.nodes_hold_slots |= fitting == shape.readings.end();
  return plan;
}

/// A search of the machine as it is now, or of the empty one, that remembers nothing.
class Inquiry {
 public:
  Inquiry(Engine& engine, Shape& shape, Plan plan, std::optional<Window> window)
      : plan_(std::move(plan)),
        search_(engine.matcher().workspace(), plan_, memory_, shape.rejections, window) {
    // A diagnosis asks out of context, so that its failures prove nothing.
    search_.remembers = false;
  }

  Search& search() { return search_; }

 private:
  Plan plan_;
  Memory memory_;
  Search search_;
};

std::optional<Window> window_to_explain(const Engine& engine, const Shape& shape, Time duration) {
  if (!shape.satisfiable()) return std::nullopt;
  return Window::from(engine.now(), duration);
}

Explanation::Level level_of(const Graph& graph, const Shortfall& shortfall) {
  const Step& step = *shortfall.step;
  Explanation::Level level{"", step.unit, "", shortfall.needed, shortfall.most};
  if (!shortfall.together) level.type = step.is_slot() ? "slot" : graph.type_name(step.type);
  if (shortfall.scope != kNone) level.scope = graph.type_name(shortfall.scope);
  if (shortfall.level != kNoVertex) level.scope = graph.path(step.subsystem, shortfall.level);
  return level;
}

void count_causes(Search& search, Explanation& explanation) {
  const Graph& graph = search.tree.graph();
  const bool of_free = !search.vacancy.is_empty_machine();
  std::map<std::string, std::pair<Amount, NodeVerdict>> by_cause;
  for (const NodeVerdict& verdict : take_census(search)) {
    ++explanation.nodes;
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

/// Finds the jobs that keep a request from fitting now, by cancelling them on trial.
class Blame {
 public:
  Blame(Engine& engine, const Query& query)
      : engine_(engine),
        query_(query),
        window_(Window::from(engine.now(), query.request().duration)) {}

  /// Those on the resources that it would get later, if there are such and that is enough.
  std::vector<JobId> find(const std::optional<Booking>& later) {
    std::vector<JobId> jobs = later ? jobs_on(&later->placement) : std::vector<JobId>();
    if (!later || !placement_without(jobs)) {
      jobs = jobs_on(nullptr);
      const std::optional<Placement> placement = placement_without(jobs);
      if (!placement) return {};
      std::vector<JobId> fewer = jobs_on(&*placement);
      if (placement_without(fewer)) jobs = std::move(fewer);
    }
    spare_the_innocent(jobs);
    return jobs;
  }

 private:
  /// All that run in the window, if `placement` is null.
  std::vector<JobId> jobs_on(const Placement* placement) const {
    std::vector<JobId> jobs;
    for (const auto& [id, booking] : engine_.ledger().bookings()) {
      if (booking.window.overlaps(window_) &&
          (placement == nullptr || conflict(engine_.tree(), *placement, booking.placement))) {
        jobs.push_back(id);
      }
    }
    std::ranges::sort(jobs);
    return jobs;
  }

  std::optional<Placement> placement_without(const std::vector<JobId>& jobs) {
    const Ledger::Transaction trial(engine_.ledger());
    for (const JobId id : jobs) engine_.ledger().release(id);
    return engine_.place(query_, window_);
  }

  /// Each try cancels all the others, so a long list is left as it is.
  void spare_the_innocent(std::vector<JobId>& jobs) {
    constexpr std::size_t kMaxJobsToTry = 128;
    for (std::size_t i = jobs.size() <= kMaxJobsToTry ? jobs.size() : 0; i-- > 0;) {
      std::vector<JobId> others = jobs;
      others.erase(others.begin() + i);
      if (placement_without(others)) jobs = std::move(others);
    }
  }

  Engine& engine_;
  const Query& query_;
  Window window_;
};

}  // namespace

void write_members(JsonWriter& json, const Explanation& explanation) {
  constexpr std::string_view kVerdicts[] = {"now", "later", "blocked", "never", "unknown"};
  json.member("fits", kVerdicts[static_cast<int>(explanation.verdict)]);
  if (explanation.verdict == Verdict::kNow || explanation.verdict == Verdict::kLater) {
    json.member("start", explanation.start);
  }
  json.key("in_the_way").begin_array();
  for (const JobId id : explanation.in_the_way) json.value(id);
  json.end_array();
  if (!explanation.reason.empty()) json.member("reason", explanation.reason);
  if (const std::optional<Explanation::Level>& level = explanation.level) {
    json.key("level").begin_object().member("type", level->type).member("unit", level->unit);
    json.member("scope", level->scope).member("needed", level->needed).member("most", level->most);
    json.end_object();
  }
  json.member("nodes", explanation.nodes).member("fitting_nodes", explanation.fitting_nodes);
  json.key("causes").begin_array();
  for (const Explanation::Cause& cause : explanation.causes) {
    json.begin_object().member("nodes", cause.nodes).member("cause", cause.text).end_object();
  }
  json.end_array();
}

Explanation explain(Engine& engine, const Query& query) {
  const std::shared_ptr<Shape> shape = engine.shape_of(query);
  const Time duration = query.request().duration;
  const std::optional<Booking> booking = engine.place_earliest(query, duration);
  const bool gave_up = engine.matcher().effort().gave_up || shape->gave_up;

  Explanation explanation;
  if (booking) {
    explanation.start = booking->window.start;
    explanation.verdict = explanation.start == engine.now() ? Verdict::kNow : Verdict::kLater;
  } else if (gave_up) {
    explanation.verdict = Verdict::kUnknown;
  } else {
    explanation.verdict = shape->satisfiable() ? Verdict::kBlocked : Verdict::kNever;
  }
  if (explanation.verdict == Verdict::kLater || explanation.verdict == Verdict::kBlocked) {
    explanation.in_the_way = Blame(engine, query).find(booking);
  }

  Inquiry inquiry(engine, *shape, plan_to_explain(*shape),
                  window_to_explain(engine, *shape, duration));
  if (explanation.verdict != Verdict::kNow) {
    const Shortfall shortfall = find_shortfall(inquiry.search());
    explanation.level = level_of(engine.graph(), shortfall);
    explanation.reason = describe(engine.graph(), shortfall, shape->satisfiable());
  }
  count_causes(inquiry.search(), explanation);
  return explanation;
}

std::string reason_for_refusal(Engine& engine, const Query& query) {
  const std::shared_ptr<Shape> shape = engine.shape_of(query);
  Inquiry inquiry(engine, *shape, plan_to_explain(*shape),
                  window_to_explain(engine, *shape, query.request().duration));
  std::string reason =
      describe(engine.graph(), find_shortfall(inquiry.search()), shape->satisfiable());
  return query.request().constraint ? reason + " (counting the nodes that it may use)" : reason;
}

std::vector<VertexId> candidates(Engine& engine, const Query& query) {
  const Window window = Window::from(engine.now(), query.request().duration);
  const std::optional<Placement> placement = engine.place(query, window);
  if (!placement) return {};

  const Tree& tree = engine.tree();
  std::vector<Place> nodes;
  for (const Cut& cut : placement->cuts) {
    for (const unsigned bit : Bits{tree.is_outside(cut.word) ? 0 : cut.shown}) {
      if (tree.run_at({cut.word, bit}).type == kNode) nodes.push_back({cut.word, bit});
    }
  }
  const std::shared_ptr<Shape> shape = engine.shape_of(query);
  for (const Reading& reading : shape->readings) {
    Inquiry inquiry(engine, *shape, reading.plan, window);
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
