#include "t/match/properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "engine/explain.hpp"
#include "flux/claims.hpp"
#include "flux/result_writer.hpp"
#include "match/plan/shape.hpp"
#include "t/match/describe.hpp"

namespace rq::model {
namespace {

[[noreturn]] void fail(const std::string& fault) { throw std::logic_error(fault); }

struct Line {
  VertexId vertex;
  Amount amount;
  std::uint32_t depth;
  bool exclusive;

  bool operator==(const Line&) const = default;
};

void list_below(const World& world, const Holding& holding, VertexId v, std::uint32_t depth,
                std::vector<Line>& lines) {
  const std::size_t before = lines.size();
  for (const VertexId child : world.children(v)) {
    list_below(world, holding, child, depth + 1, lines);
  }
  if (holding.contains(v)) {
    lines.push_back({v, holding.at(v), depth, true});
  } else if (lines.size() > before) {
    lines.push_back({v, world.size(v), depth, false});
  }
}

/// `simple` is written without a listing, and copies what repeats.
void check_simple_text(Engine& engine, const Placement& placement, const std::vector<Line>& lines) {
  std::string expected;
  for (const Line& line : lines) {
    expected.append(6, ' ').append(3 * (std::size_t{line.depth} + 1), '-');
    expected += fmt::format("{}[{}:{}]\n", engine.graph().name(line.vertex), line.amount,
                            line.exclusive ? 'x' : 's');
  }
  require(make_result_writer("simple")->text_of(engine.tree(), placement) == expected,
          "its text should be\n" + expected);
}

void check_candidates(Engine& engine, const Query& query, const std::set<VertexId>& matched_nodes,
                      bool fits_now) {
  const std::vector<VertexId> nodes = candidates(engine, query);
  require(fits_now || nodes.empty(), "there are candidates for a request that does not fit");
  for (const VertexId node : matched_nodes) {
    require(std::ranges::count(nodes, node) == 1,
            describe(engine.graph(), node) + " is matched, but is not a candidate");
  }
}

void check_jobs_in_the_way(Engine& engine, const Query& query, const std::vector<JobId>& jobs) {
  const Engine::Trial trial(engine);
  for (const JobId id : jobs) engine.cancel(id);
  require(engine.match(Operation::kWithoutAllocating, query).booking != nullptr,
          "it does not fit with the jobs in the way cancelled");
}

/// The holding with all that it closes.
Holding closure(const World& world, Holding holding) {
  for (const VertexId v : world.subtree(world.root())) {
    if (holding.contains(world.parent(v))) holding[v] = world.size(v);
  }
  return holding;
}

bool is_named_in_r(const Graph& graph, VertexId v) {
  return graph.type(v) == kCore || graph.type(v) == kGpu;
}

Holding part_in_r(const Graph& graph, Holding holding) {
  std::erase_if(holding, [&](const auto& held) {
    return !is_named_in_r(graph, held.first) && !graph.kind(held.first).divisible;
  });
  return holding;
}

bool r_can_tell_apart(const World& world) {
  std::set<std::tuple<VertexId, TypeId, std::int64_t>> names;
  const Graph& graph = world.graph();
  return std::ranges::all_of(world.subtree(world.root()), [&](VertexId v) {
    return !is_named_in_r(graph, v) ||
           (graph.id(v) >= 0 && names.emplace(world.node_of(v), graph.type(v), graph.id(v)).second);
  });
}

Holding read_back(Engine& engine, const Booking& booking, const World& world,
                  std::string_view format, std::string_view reader) {
  std::string text;
  make_result_writer(format)->write({engine.graph(), engine.listing_of(booking.placement),
                                     booking.window.start, booking.window.end},
                                    text);
  if (text.empty()) return {};
  Engine other(engine.graph(), engine.settings());
  const Input input = decode_input(std::string(format), text, text.size());
  const Booking* const booked =
      other.book(1, read_claims(input, reader, other.graph(), other.paths()), booking.window);
  require(booked != nullptr, fmt::format("its {} does not fit an empty machine", format));
  return job_of(other, *booked, world).holding;
}

}  // namespace

void require(bool holds, const std::string& otherwise) {
  if (!holds) fail(otherwise);
}

Job job_of(Engine& engine, const Booking& booking, const World& world) {
  const Graph& graph = world.graph();
  Job job{booking.window, {}};
  std::vector<Line> listed;
  for (const Listed& item : engine.listing_of(booking.placement)) {
    std::int64_t id = item.first_id;
    for (const VertexId v : item.vertices) {
      require(graph.id(v) == id++ && graph.kind(v) == engine.graph().kinds()[item.kind],
              describe(graph, v) + " is listed under another name");
      if (item.exclusive) job.holding[v] = item.amount;
      if (item.subsystem != world.dominant()) continue;
      listed.push_back({v, item.amount, item.depth, item.exclusive});
    }
  }
  std::vector<Line> expected;
  list_below(world, job.holding, world.root(), 0, expected);
  const bool draws = std::ranges::any_of(job.holding, [&](const auto& held) {
    return !graph.belongs_to(world.dominant(), held.first);
  });
  if (listed != expected && !draws) fail("the listing is wrong: " + describe(graph, job));
  check_simple_text(engine, booking.placement, listed);
  return job;
}

void check_same_jobs(Engine& engine, const World& world) {
  require(engine.ledger().bookings().size() == world.jobs().size(), "the number of jobs is wrong");
  for (const auto& [id, job] : world.jobs()) {
    const Booking* const booking = engine.ledger().find(id);
    require(booking != nullptr, fmt::format("job {} is gone", id));
    const Job booked = job_of(engine, *booking, world);
    if (booked.window == job.window && booked.holding == job.holding) continue;
    fail(fmt::format("job {} has {}, and should have {}", id, describe(world.graph(), booked),
                     describe(world.graph(), job)));
  }
}

void check_cancelling_restores(Engine& engine) {
  while (!engine.ledger().bookings().empty()) {
    engine.cancel(engine.ledger().bookings().begin()->first);
  }
  const Engine fresh(engine.graph(), engine.settings());
  require(engine.ledger().holds() == fresh.ledger().holds(), "the holds are not restored");
  require(engine.ledger().filters() == fresh.ledger().filters(), "the filters are not restored");
}

void check_explanation(Engine& engine, const Query& query) {
  using enum Explanation::Verdict;
  const LedgerState before(engine.ledger());
  const JobId next_id = engine.next_job_id();
  const Explanation explanation = explain(engine, query);

  const Answer answer = [&] {
    const Engine::Trial keeps_the_weights(engine);
    return engine.match(Operation::kWithoutAllocatingFuture, query);
  }();
  const bool fits_now = answer.booking != nullptr && answer.booking->window.start == engine.now();
  std::set<VertexId> nodes;
  if (answer.booking != nullptr) {
    require(explanation.verdict == (fits_now ? kNow : kLater), "explain has the wrong verdict");
    require(explanation.start == answer.booking->window.start, "explain has the wrong start");
    for (const Listed& item : engine.listing_of(answer.booking->placement)) {
      if (!fits_now || engine.graph().type(item.vertices.front()) != kNode) continue;
      nodes.insert(item.vertices.begin(), item.vertices.end());
    }
  } else if (!answer.gave_up) {
    require(explanation.verdict == (engine.is_satisfiable(query) ? kBlocked : kNever),
            "explain has the wrong verdict");
  }
  require(explanation.reason.empty() == fits_now,
          "explain should give a reason just for a refusal");
  require(explanation.in_the_way.empty() || !fits_now, "jobs are in the way of one that fits");

  check_candidates(engine, query, nodes, fits_now);
  // Slots with ranges may fit a partly busy machine, and none that cancelling whole jobs leaves.
  const bool cancelling_helps = engine.shape_of(query)->variants.front().plan.monotone;
  if ((explanation.verdict == kLater && cancelling_helps) || !explanation.in_the_way.empty()) {
    check_jobs_in_the_way(engine, query, explanation.in_the_way);
  }
  require(before == LedgerState(engine.ledger()) && engine.next_job_id() == next_id,
          "explain or candidates changed something");
}

void check_bounds_on_changes(Engine& engine, const Query& query) {
  const Time now = engine.now();
  const Time duration = query.request().duration;
  std::vector<JobId> ids;
  std::vector<const Booking*> bookings;
  for (const auto& [id, booking] : engine.ledger().bookings()) {
    if (id % 3 == 0) continue;
    ids.push_back(id);
    bookings.push_back(&booking);
  }
  if (!engine.may_fit_without(query, Window::from(now, duration), bookings)) {
    const Engine::Trial undone(engine);
    for (const JobId id : ids) engine.cancel(id);
    require(!engine.place(query, Window::from(now, duration)), "it fits without those jobs");
  }
  if (const auto earliest = engine.place_earliest(query, {now, kHorizon}, duration)) {
    require(
        engine.may_start_before(query, {Window::from(earliest->window.start + 1, duration), {}}),
        "it can start earlier");
  }
}

void check_round_trips(Engine& engine, const Booking& booking, const World& world) {
  const Graph& graph = world.graph();
  const Holding held = job_of(engine, booking, world).holding;
  const auto expect = [&](std::string_view format, const Holding& read, const Holding& written) {
    require(read == written,
            fmt::format("its {} books {}", format, describe(graph, Job{booking.window, read})));
  };
  expect("jgf", read_back(engine, booking, world, "jgf", "jgf"), held);
  // The shorthand does not say which children of an exclusive vertex were asked for.
  expect("jgf_shorthand",
         closure(world, read_back(engine, booking, world, "jgf_shorthand", "jgf_shorthand")),
         closure(world, held));
  if (!r_can_tell_apart(world)) return;
  for (const char* format : {"rlite", "rv1", "rv1_nosched", "rv1_shorthand"}) {
    expect(format, part_in_r(graph, read_back(engine, booking, world, format, "rv1exec")),
           part_in_r(graph, held));
  }
}

}  // namespace rq::model
