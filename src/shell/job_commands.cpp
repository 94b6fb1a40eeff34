#include "base/spelling.hpp"
#include "base/stopwatch.hpp"
#include "flux/claims.hpp"
#include "shell/answers.hpp"
#include "shell/commands.hpp"

namespace rq {
namespace {

JobId parse_job_id(std::string_view text) { return parse_number(text, "a job id"); }

/// Whether the optional last word, "stats", is there.
bool wants_stats(const Arguments& arguments, std::size_t required) {
  arguments.expect(required, required + 1);
  if (arguments.size() > required && arguments[required] != "stats") {
    throw UsageError(fmt::format("unexpected argument '{}'", arguments[required]));
  }
  return arguments.size() > required;
}

std::size_t vertices_held(const Engine& engine, JobId id) {
  std::size_t count = 0;
  if (const Booking* const booking = engine.ledger().find(id)) {
    for (const Cut& cut : booking->placement.cuts) count += count_bits(cut.shown);
  }
  return count;
}

/// A release visits just the vertices that it releases.
void print_visits(Session& session, std::string_view what, std::size_t visits) {
  session.results().print(
      "{0}INFO: {1} PREORDER COUNT=\"{2}\"\nINFO: {1} POSTORDER COUNT=\"{2}\"\n{0}", kRule, what,
      visits);
}

void cancel(Session& session, Arguments& arguments) {
  const bool stats = wants_stats(arguments, 1);
  const JobId id = parse_job_id(arguments[0]);
  const std::size_t visits = stats ? vertices_held(session.engine(), id) : 0;
  const bool was_submitted = session.queues().cancel(id);
  if (!was_submitted) session.instance().cancel(id);
  if (stats) print_visits(session, "CANCEL", visits);
  if (!was_submitted) session.resources_were_freed();
}

void partial_cancel(Session& session, Arguments& arguments) {
  const bool stats = wants_stats(arguments, 3);
  const JobId id = parse_job_id(arguments[0]);
  Engine& engine = session.engine();
  session.instance().check_not_lent(id);
  session.queues().check_may_be_cut(id);
  const std::size_t before = vertices_held(engine, id);
  const Input input = session.read(arguments[2]);
  if (arguments[1] == "rv1exec") {
    engine.release_ranks(id, read_ranks(input));
  } else {
    engine.release_part(id, read_claims(input, arguments[1], engine.graph(), engine.paths()));
  }
  if (engine.ledger().find(id) == nullptr) session.instance().history().end(id, "CANCELED");
  if (stats) print_visits(session, "PARTIAL CANCEL", before - vertices_held(engine, id));
  session.resources_were_freed();
}

std::vector<Claim> claims_to_book(Session& session, const Input& input, std::string_view reader) {
  Engine& engine = session.engine();
  std::vector<Claim> claims = read_claims(input, reader, engine.graph(), engine.paths());
  if (std::ranges::none_of(claims, &Claim::exclusive)) {
    throw Error(input.name, 0, "it holds nothing exclusively, so there is nothing to book");
  }
  return claims;
}

/// Such a placement is booked but not printed, since it has no way down from the dominant root.
bool is_of_another_subsystem(const Engine& engine, const std::vector<Claim>& claims) {
  const auto names_root_of = [&](SubsystemId s) {
    return std::ranges::find(claims, engine.graph().root(s), &Claim::vertex) != claims.end();
  };
  for (SubsystemId s = 0; s < engine.graph().subsystem_count(); ++s) {
    if (names_root_of(s)) return !names_root_of(engine.subsystems().front());
  }
  return false;
}

void update(Session& session, Arguments& arguments) {
  constexpr std::string_view kKinds[] = {"allocate", "reserve"};
  constexpr std::string_view kReaders[] = {"jgf", "jgf_shorthand", "rv1exec"};
  arguments.expect(6);
  check_choice("kind of update", arguments[0], kKinds);
  check_choice("reader", arguments[1], kReaders);
  TimedAnswer answer{{.id = parse_job_id(arguments[3]), .is_booked = true}};
  const Time start = parse_number(arguments[4], "the start", 0, kHorizon - 1);
  const Window window = Window::from(start, parse_number(arguments[5], "the duration"));
  session.queues().check_id_is_unspent(answer.id);
  Engine& engine = session.engine();
  if (engine.ledger().find(answer.id) != nullptr) {
    throw Error(fmt::format("job {} exists already", answer.id));
  }

  const Stopwatch stopwatch;
  const Input input = session.read(arguments[2]);
  try {
    Ledger::Transaction unless_unwritable(engine.ledger());
    engine.continue_ids_after(answer.id);
    const std::vector<Claim> claims = claims_to_book(session, input, arguments[1]);
    answer.booking = engine.book(answer.id, claims, window);
    if (answer.booking == nullptr) throw Error(input.name, 0, "another job holds some of it then");
    session.instance().format(is_of_another_subsystem(engine, claims) ? Booking{window, {}}
                                                                      : *answer.booking);
    unless_unwritable.commit();
  } catch (const Error&) {
    print_not_placed(session, answer);
    throw;
  }
  answer.seconds = stopwatch.seconds();
  session.instance().history().add(answer.id, {start, input.name, answer.seconds});
  print_placed(session, answer);
}

void print_job(Session& session, JobId id, const JobRecord& record) {
  std::string_view state = record.end;
  if (state.empty()) state = record.start <= session.engine().now() ? "ALLOCATED" : "RESERVED";
  session.out().print("INFO: {}, {}, {}, {}, {:.9f}\n", id, state, record.start,
                      printable(record.source), record.match_seconds);
}

void list(Session& session, Arguments& arguments) {
  arguments.expect(0);
  const JobHistory& history = session.instance().history();
  for (const auto& [id, record] : history.records()) print_job(session, id, record);
  if (history.forgotten() > 0) {
    session.warn(fmt::format("{} jobs that ended before the last {} are no longer listed",
                             history.forgotten(), JobHistory::kMaxEnded));
  }
}

void info(Session& session, Arguments& arguments) {
  arguments.expect(1);
  const JobId id = parse_job_id(arguments[0]);
  const auto& records = session.instance().history().records();
  const auto record = records.find(id);
  if (record == records.end()) throw Error(fmt::format("nonexistent job {}", id));
  print_job(session, id, record->second);
}

constexpr Command kJobCommands[] = {
    {"cancel", "c", "ID [stats]", "Release all that a job holds.", "cancel 1", cancel},
    {"partial-cancel", "pc", "ID jgf|jgf_shorthand|rv1exec FILE [stats]",
     "Release the vertices that a JGF file names, or the ranks that an R file names.",
     "partial-cancel 1 rv1exec data/placement.r.json", partial_cancel},
    {"update", "u", "allocate|reserve jgf|jgf_shorthand|rv1exec FILE ID START DURATION",
     "Book a placement that was made earlier.",
     "update allocate rv1exec data/placement.r.json 7 0 3600", update},
    {"list", "l", "", "List the jobs. Each has its id, state, start, jobspec and match time.",
     "list", list},
    {"info", "i", "ID", "Print one line of `list`.", "info 1", info},
};

}  // namespace

std::span<const Command> job_commands() { return kJobCommands; }

}  // namespace rq
