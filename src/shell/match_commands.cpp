#include <numeric>

#include "base/spelling.hpp"
#include "base/stopwatch.hpp"
#include "match/plan/plan.hpp"
#include "shell/answers.hpp"
#include "shell/commands.hpp"
#include "site/caveats.hpp"
#include "site/fill.hpp"

namespace rq {
namespace {

/// Fluxion follows the error about a bad jobspec with an answer, unless the file cannot be read.
TimedAnswer match_or_refuse(Session& session, Operation operation, const std::string& jobspec) {
  const bool only_asks = operation == Operation::kSatisfiability;
  TimedAnswer refusal{{.id = session.engine().next_job_id()}};
  try {
    return session.instance().match(operation, jobspec, session.last_input());
  } catch (const UnreadableFile&) {
    throw;
  } catch (const UnknownType&) {
    refusal.is_unsatisfiable = only_asks;
    (only_asks ? print_satisfiability : print_not_placed)(session, refusal);
    throw;
  } catch (const Error&) {
    if (!only_asks) print_not_placed(session, refusal);
    throw;
  }
}

/// Returns whether it matched.
bool match_one(Session& session, Operation operation, const std::string& jobspec) {
  const TimedAnswer answer = match_or_refuse(session, operation, jobspec);
  session.warn(session.engine().take_warnings());
  const bool only_asks = operation == Operation::kSatisfiability;
  const bool matched = only_asks ? !answer.is_unsatisfiable : answer.booking != nullptr;
  (only_asks ? print_satisfiability : matched ? print_placed : print_not_placed)(session, answer);

  if (answer.booking != nullptr) {
    session.warn(
        caveats_of(session.engine(), session.instance().last_query(), answer.booking->placement));
  }
  if (answer.gave_up) {
    session.warn(
        fmt::format("{}: the search among its competing entries gave up; {} placement may exist",
                    jobspec, matched && !only_asks ? "an earlier" : "a"));
  } else if (!matched && session.has_terminal()) {
    const Query& query = session.instance().last_query();
    session.write_to_stderr(
        printable(fmt::format("{}: {}\n", jobspec, reason_for_refusal(session.engine(), query))));
  }
  return matched;
}

void match(Session& session, Arguments& arguments) {
  // For whoever left out the operation, this error lists them.
  if (arguments.size() == 1) parse_operation(arguments[0]);
  arguments.expect(2);
  match_one(session, parse_operation(arguments[0]), arguments[1]);
}

void multi_match(Session& session, Arguments& arguments) {
  arguments.expect_at_least(2);
  const Operation operation = parse_operation(arguments[0]);
  for (const std::string& jobspec : arguments.from(1)) {
    if (Session::interrupted() || !match_one(session, operation, jobspec)) return;
  }
}

double parse_load(std::string_view text) {
  const std::string_view digits = text.ends_with('%') ? text.substr(0, text.size() - 1) : text;
  double percent = -1;
  const char* const end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, percent).ptr != end ||
      !(percent >= 0 && percent <= 100)) {
    throw Error(fmt::format("--to takes a percentage from 0 to 100, not '{}'", text));
  }
  return percent / 100;
}

void print_filled(Session& session, std::string_view where, std::size_t jobs, double load) {
  session.results().print("INFO: {}Placed {}; the load is {:.1f}%\n", where, counted(jobs, "job"),
                          load * 100);
}

void fill_in_parallel(Session& session, const FillOrder& order) {
  const auto& children = session.instance().children();
  if (children.empty()) {
    throw Error(
        "--parallel fills the instances below this one, and there are none; see `instance split`");
  }
  const std::vector<std::size_t> placed = fill_children(session.instance(), order);
  session.warn(children.front()->engine().take_warnings());
  for (std::size_t i = 0; i < children.size(); ++i) {
    print_filled(session, children[i]->name() + ": ", placed[i], children[i]->engine().load());
  }
  session.results().print("INFO: Placed {} jobs in {} instances\n",
                          std::accumulate(placed.begin(), placed.end(), std::size_t{0}),
                          children.size());
}

void fill_machine(Session& session, Arguments& arguments) {
  const bool parallel = arguments.take_flag("--parallel");
  const std::optional<std::string> load = arguments.take_option("--to");
  arguments.expect_at_least(1);
  FillOrder order{.jobspecs = arguments.from(0), .interrupted = &Session::interrupted()};
  if (load) order.load = parse_load(*load);

  const Stopwatch stopwatch;
  if (parallel) {
    fill_in_parallel(session, order);
  } else {
    const std::size_t placed = fill(session.instance(), order);
    session.warn(session.engine().take_warnings());
    print_filled(session, "", placed, session.engine().load());
  }
  if (session.options().shows_times) {
    session.out().print("INFO: ELAPSE={:.9f}\n", stopwatch.seconds());
  }
}

constexpr Command kMatchCommands[] = {
    {"match", "m", "OP JOBSPEC",
     "Match a jobspec. OP is allocate, allocate_orelse_reserve, allocate_with_satisfiability,\n"
     "satisfiability, without_allocating or without_allocating_future.",
     "match allocate data/pod.yaml", match},
    {"multi-match", "M", "OP JOBSPEC...", "Match jobspecs in order, until one does not match.",
     "multi-match allocate data/pod.yaml data/pod.yaml", multi_match},
    {"fill", "", "[--to PERCENT] [--parallel] JOBSPEC...",
     "Allocate jobspecs in turn until none fits. --to stops at that use of the most-used leaf\n"
     "type. --parallel fills the instances below this one, on threads.",
     "fill --to 80 data/pod.yaml", fill_machine},
};

}  // namespace

std::span<const Command> match_commands() { return kMatchCommands; }

}  // namespace rq
