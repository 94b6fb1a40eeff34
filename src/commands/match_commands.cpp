// The commands that match a request, or ask about it.

#include "base/numbers.hpp"
#include "commands/commands.hpp"
#include "match/plan/plan.hpp"

namespace rq {
namespace {

/// Fluxion follows the error about a bad jobspec with an answer, unless the file cannot be read.
MatchResult match_or_refuse(Session& session, Operation operation, const std::string& jobspec) {
  const auto refuse = [&](bool is_unsatisfiable) {
    if (session.wants_json) return;
    const Answer none{.id = session.site().engine().next_job_id(),
                      .is_unsatisfiable = is_unsatisfiable};
    session.answer(session.results(), MatchResult{{}, operation, MatchResult::kNoMatch, none},
                   session.times());
  };
  try {
    return session.site().match(operation, session.jobspec(jobspec));
  } catch (const UnreadableFile&) {
    throw;
  } catch (const UnknownType&) {
    refuse(operation == Operation::kSatisfiability);
    throw;
  } catch (const Error&) {
    if (operation != Operation::kSatisfiability) refuse(false);
    throw;
  }
}

void multi_match(Session& session, Arguments& arguments) {
  arguments.expect_at_least(2);
  const Operation operation = parse_operation(arguments[0]);
  for (const std::string& jobspec : arguments.from(1)) {
    if (session.interrupted()) return;
    const MatchResult result = match_or_refuse(session, operation, jobspec);
    session.answer(session.results(), result, session.times());
    if (result.succeeded()) continue;
    if (session.has_terminal() && !result.answer.gave_up) {
      session.write_to_stderr(
          printable(fmt::format("{}: {}\n", jobspec, session.site().reason_for(result))));
    }
    return;
  }
}

void match(Session& session, Arguments& arguments) {
  // For whoever left out the operation, this error lists them.
  if (arguments.size() == 1) parse_operation(arguments[0]);
  arguments.expect(2);
  multi_match(session, arguments);
}

double parse_load(std::string_view text) {
  const std::string_view digits = text.ends_with('%') ? text.substr(0, text.size() - 1) : text;
  const double percent = parse_as<double>(digits).value_or(-1);
  if (!(percent >= 0 && percent <= 100)) {
    throw Error(fmt::format("--to takes a percentage from 0 to 100, not '{}'", text));
  }
  return percent / 100;
}

void fill_machine(Session& session, Arguments& arguments) {
  const bool parallel = arguments.take_flag("--parallel");
  const std::optional<std::string> load = arguments.take_option("--to");
  arguments.expect_at_least(1);
  FillOrder order{.jobspecs = arguments.from(0),
                  .is_parallel = parallel,
                  .interrupted = &session.interrupted()};
  if (load) order.load = parse_load(*load);
  session.answer(session.results(), session.site().fill(order), session.times());
}

void explain_jobspec(Session& session, Arguments& arguments) {
  const std::optional<std::string> typed = arguments.take_option("--sbatch");
  const QueueChoice choice = take_queue_choice(arguments);
  session.answer(session.results(), session.site().explain(jobspec_in(arguments, typed), choice));
}

void list_candidates(Session& session, Arguments& arguments) {
  const std::optional<std::string> typed = arguments.take_option("--sbatch");
  const QueueChoice choice{arguments.take_option("--queue")};
  session.answer(session.results(),
                 session.site().candidates(jobspec_in(arguments, typed), choice));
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
    {"explain", "",
     "JOBSPEC [--queue NAME] [--priority CLASS|N] [--user NAME] [--account NAME] [--sbatch "
     "OPTIONS]",
     "Say whether and when a jobspec fits, and what is in its way. Books nothing.\n"
     "Where there are queues, it says what `submit` would do, and on a Slurm cluster what\n"
     "Slurm would. --sbatch adds options to a batch script, or stands in for one.",
     "explain data/pod.yaml", explain_jobspec},
    {"candidates", "", "JOBSPEC [--queue NAME] [--sbatch OPTIONS]",
     "Name each node that could take a jobspec, or its part of it, now.",
     "candidates data/pod.yaml", list_candidates},
};

}  // namespace

std::span<const Command> match_commands() { return kMatchCommands; }

}  // namespace rq
