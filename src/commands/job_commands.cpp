// The commands that list jobs, cancel them, or book a placement that was made earlier.

#include "base/spelling.hpp"
#include "commands/commands.hpp"
#include "flux/claims.hpp"

namespace rq {
namespace {

/// Whether the optional last word, "stats", is there.
bool wants_stats(const Arguments& arguments, std::size_t required) {
  arguments.expect(required, required + 1);
  if (arguments.size() > required && arguments[required] != "stats") {
    throw UsageError(fmt::format("unexpected argument '{}'", arguments[required]));
  }
  return arguments.size() > required;
}

void cancel(Session& session, Arguments& arguments) {
  const bool stats = wants_stats(arguments, 1);
  Site& site = session.site();
  session.answer(session.results(), site.cancel(site.job_id(arguments[0])), stats);
}

void partial_cancel(Session& session, Arguments& arguments) {
  const bool stats = wants_stats(arguments, 3);
  Site& site = session.site();
  session.answer(session.results(),
                 site.cancel_part(site.job_id(arguments[0]), arguments[1], arguments[2]), stats);
}

void update(Session& session, Arguments& arguments) {
  constexpr std::string_view kKinds[] = {"allocate", "reserve"};
  arguments.expect(6);
  check_choice("kind of update", arguments[0], kKinds);
  check_choice("reader", arguments[1], kClaimReaders);
  const JobId id = parse_number(arguments[3], "a job id");
  const Time start = parse_number(arguments[4], "the start", 0, kHorizon - 1);
  const Window window = Window::from(start, parse_number(arguments[5], "the duration"));
  try {
    session.answer(session.results(), session.site().update(id, arguments[1], arguments[2], window),
                   session.times());
  } catch (const NotBooked&) {
    MatchResult none;
    none.answer.id = id;
    if (!session.wants_json) print(session.results(), none, session.times());
    throw;
  }
}

void list(Session& session, Arguments& arguments) {
  const bool with_nodes = arguments.take_flag("--nodes");
  arguments.expect(0);
  session.answer(session.out(), session.site().jobs(), with_nodes);
}

void info(Session& session, Arguments& arguments) {
  const bool with_nodes = arguments.take_flag("--nodes");
  arguments.expect(1);
  Site& site = session.site();
  session.answer(session.out(), site.job(site.job_id(arguments[0]), session.wants_json),
                 with_nodes);
}

constexpr Command kJobCommands[] = {
    {"cancel", "c", "ID [stats]",
     "Release all that a job holds. Here and elsewhere, its name may stand for its ID.", "cancel 1",
     cancel},
    {"partial-cancel", "pc", "ID jgf|jgf_shorthand|rv1exec FILE [stats]",
     "Release the vertices that a JGF file names, or the ranks that an R file names.",
     "partial-cancel 1 rv1exec data/placement.r.json", partial_cancel},
    {"update", "u", "allocate|reserve jgf|jgf_shorthand|rv1exec FILE ID START DURATION",
     "Book a placement that was made earlier.",
     "update allocate rv1exec data/placement.r.json 7 0 3600", update},
    {"list", "l", "[--nodes]",
     "List the jobs. Each has its id, state, start, jobspec and match time.\n"
     "--nodes adds its nodes.",
     "list", list},
    {"info", "i", "ID [--nodes]", "Print one line of `list`.", "info 1", info},
};

}  // namespace

std::span<const Command> job_commands() { return kJobCommands; }

}  // namespace rq
