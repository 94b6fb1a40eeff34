// Matches a request or books a given placement, times that, and writes it in the match format.

#include <fmt/core.h>

#include "flux/claims.hpp"
#include "site/site.hpp"

namespace rq {
namespace {

/// So that a long script notices an edit, although its commands were all given at its start.
constexpr Instant kLongestWithoutALook = 10'000'000;

MatchResult::Outcome outcome_of(const MatchResult& result) {
  using enum MatchResult::Outcome;
  const Answer& answer = result.answer;
  if (answer.is_booked) return result.starts_now ? kAllocated : kReserved;
  if (answer.booking != nullptr) return kMatched;
  if (answer.gave_up) return kUnknown;
  if (answer.is_unsatisfiable) return kUnsatisfiable;
  return result.operation == Operation::kSatisfiability ? kSatisfiable : kNoMatch;
}

void conclude(const Engine& engine, MatchResult& result) {
  const Booking* const booking = result.holding.booking = result.answer.booking;
  result.holding.tree = &engine.tree();
  result.starts_now = booking != nullptr && booking->window.start <= engine.now();
  result.outcome = outcome_of(result);
}

std::unordered_map<VertexId, std::string_view> labels_of(const Request& request,
                                                         const Placement& placement) {
  std::unordered_map<VertexId, std::string_view> labels;
  const std::vector<const Entry*> entries = entries_of(request);
  for_each_grant(placement.grants, [&](const Grant& grant) {
    labels.emplace(grant.claim.vertex, entries[grant.entry - 1]->label);
  });
  return labels;
}

/// Such a placement is booked but not written, since it has no way down from the dominant root.
bool is_of_another_subsystem(const Engine& engine, const std::vector<Claim>& claims) {
  const auto names_root_of = [&](SubsystemId s) {
    return std::ranges::find(claims, engine.graph().root(s), &Claim::vertex) != claims.end();
  };
  for (SubsystemId s = 0; s < engine.graph().subsystem_count(); ++s) {
    if (names_root_of(s)) return !names_root_of(engine.subsystems().front());
  }
  return false;
}

}  // namespace

std::vector<std::string> Holding::node_names() const {
  std::vector<std::string> names;
  if (booking == nullptr) return names;
  for (const VertexId v : nodes_of(*tree, booking->placement)) {
    names.push_back(tree->graph().name(v));
  }
  return names;
}

MatchResult Site::match(Operation operation, const Jobspec& jobspec) {
  MatchResult result{{}, operation};
  const double load = engine_.load();
  const Stopwatch stopwatch;
  const Instant since = std::max(jobspec.asked_at, stopwatch.start() - kLongestWithoutALook);
  result.query = jobspecs_.get({jobspec.name, jobspec.text, since, jobspec.sbatch}).query.get();
  const Request& request = result.query->request();
  if (is_unknown(result)) return result;
  // Not every format can express every placement, so it is written before it is booked.
  const Answer& answer = result.answer =
      engine_.match(operation, *result.query, [this, &result](const Booking& booking) {
        result.holding.text = format(booking, &result.query->request());
      });
  result.seconds = stopwatch.seconds();
  conclude(engine_, result);

  if (answer.is_booked) {
    statistics_.add_placed(result.seconds, load);
    jobs_.add(answer.id,
              {answer.booking->window.start, jobspec.name, request.name, result.seconds});
  } else if (answer.booking == nullptr && operation != Operation::kSatisfiability) {
    statistics_.failed.add(result.seconds);
  }
  result.request_warnings = result.query->warnings();
  if (answer.booking != nullptr) {
    result.pods = kube::count_pods(engine_, request, answer.booking->placement, result.warnings);
  }
  if (answer.gave_up) {
    result.warnings.push_back(
        fmt::format("{}: the search among its competing entries gave up; {} placement may exist",
                    jobspec.name, answer.booking != nullptr ? "an earlier" : "a"));
  }
  return result;
}

bool Site::is_unknown(MatchResult& result) {
  const Query& query = *result.query;
  Warnings doubts = engine_.doubts_about(query);
  if (doubts.empty()) return false;
  const Time duration = query.request().duration;
  const bool would_match =
      result.operation == Operation::kSatisfiability ? engine_.is_satisfiable(query)
      : may_wait(result.operation)
          ? engine_.place_earliest(query, {engine_.now(), kHorizon}, duration).has_value()
          : engine_.place(query, Window::from(engine_.now(), duration)).has_value();
  if (!would_match) return false;
  result.outcome = MatchResult::kUnknown;
  result.answer = {.id = engine_.next_job_id(), .gave_up = true};
  result.request_warnings = query.warnings();
  result.doubts = std::move(doubts);
  return true;
}

void Site::refuse_if_in_doubt(const Query& query) {
  const Warnings doubts = engine_.doubts_about(query);
  if (doubts.empty()) return;
  throw Error(fmt::format("{}; so it is unknown whether it fits", doubts.front()));
}

MatchResult Site::update(JobId id, std::string_view reader, const std::string& file,
                         Window window) {
  engine_.purge();
  // Ids go on from this one, and must not come round to a submitted job's.
  if (id <= jobs_.last_submitted()) {
    throw Error(fmt::format("ids up to {} are taken by submitted jobs", jobs_.last_submitted()));
  }
  if (engine_.ledger().find(id) != nullptr || is_submitted(id)) {
    throw Error(fmt::format("job {} exists already", id));
  }
  MatchResult result;
  Answer& answer = result.answer = {.id = id, .is_booked = true};
  const Stopwatch stopwatch;
  const Input input = read(file);
  try {
    Engine::Trial unless_unwritable(engine_);
    engine_.continue_ids_after(id);
    const std::vector<Claim> claims = read_claims(input, reader, engine_.graph(), engine_.paths());
    if (std::ranges::none_of(claims, &Claim::exclusive)) {
      throw Error(input.name, 0, "it holds nothing exclusively, so there is nothing to book");
    }
    answer.booking = engine_.book(id, claims, window);
    if (answer.booking == nullptr) throw Error(input.name, 0, "another job holds some of it then");
    result.holding.text =
        format(is_of_another_subsystem(engine_, claims) ? Booking{window, {}} : *answer.booking);
    unless_unwritable.commit();
  } catch (const Error& error) {
    throw NotBooked(error.what());
  }
  result.seconds = stopwatch.seconds();
  conclude(engine_, result);
  jobs_.add(id, {window.start, input.name, "", result.seconds});
  return result;
}

/// The request, if there is one, gives the vertices their labels.
std::string_view Site::format(const Booking& booking, const Request* request) {
  const Placement& placement = booking.placement;
  if (engine_.subsystems().size() == 1) {
    if (const auto text = writer_->text_of(engine_.tree(), placement)) return *text;
  }
  Result result{engine_.graph(), engine_.listing_of(placement), booking.window.start,
                booking.window.end};
  if (request != nullptr && !placement.grants.empty()) {
    result.label = [labels = labels_of(*request, placement)](VertexId v) {
      return labels.contains(v) ? labels.at(v) : "";
    };
  }
  written_.clear();
  writer_->write(result, written_);
  return written_;
}

}  // namespace rq
