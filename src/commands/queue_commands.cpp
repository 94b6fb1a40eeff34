// The commands that submit and resize jobs, list the queues and move the clock.

#include "base/numbers.hpp"
#include "commands/commands.hpp"

namespace rq {
namespace {

void submit(Session& session, Arguments& arguments) {
  const std::optional<std::string> typed = arguments.take_option("--sbatch");
  const QueueChoice choice = take_queue_choice(arguments);
  const std::optional<std::string> runtime = arguments.take_option("--runtime");
  const Jobspec jobspec = jobspec_in(arguments, typed);
  const Time seconds = runtime ? parse_duration(*runtime) : 0;
  if (runtime && seconds == 0) throw Error("--runtime must be at least a second");
  session.answer(session.results(), session.site().submit(jobspec, choice, seconds));
}

void advance(Session& session, Arguments& arguments) {
  const bool until_idle = arguments.take_flag("--idle");
  arguments.expect(until_idle ? 0 : 1);
  const auto duration = until_idle ? std::nullopt : std::optional(parse_duration(arguments[0]));
  session.answer(session.results(), session.site().advance(duration, session.interrupted()));
}

std::vector<JobId> take_jobs(Session& session, Arguments& arguments) {
  arguments.expect_at_least(0);
  std::vector<JobId> ids;
  for (const std::string& job : arguments.from(0)) ids.push_back(session.site().job_id(job));
  return ids;
}

void queue(Session& session, Arguments& arguments) {
  session.answer(session.results(), session.site().queue(take_jobs(session, arguments)));
}

void forecast_starts(Session& session, Arguments& arguments) {
  session.answer(session.results(), session.site().forecast(take_jobs(session, arguments)));
}

void quota(Session& session, Arguments& arguments) {
  arguments.expect(0);
  session.answer(session.results(), session.site().quota());
}

void resize(Session& session, Arguments& arguments) {
  const std::string label = arguments.take_option("--slot").value_or("");
  arguments.expect(2);
  const JobId id = session.site().job_id(arguments[0]);
  const std::string_view text = arguments[1];
  const bool is_relative = text.starts_with('+') || text.starts_with('-');
  const Amount count = parse_number(text.substr(is_relative ? 1 : 0), "the count");
  session.answer(
      session.results(),
      session.site().resize(id, text.starts_with('-') ? -count : count, is_relative, label));
}

constexpr Command kQueueCommands[] = {
    {"submit", "",
     "JOBSPEC [--queue NAME] [--priority CLASS|N] [--runtime DURATION] [--user NAME] "
     "[--account NAME] [--sbatch OPTIONS]",
     "Put a job in a queue. It starts whole, with at least the least of each count range.\n"
     "It runs for --runtime, and is stopped at the jobspec's duration.\n"
     "--user and --account say whose it is, for a queue that is ordered by fair share.",
     "submit data/pod.yaml --priority 10 --runtime 20m", submit},
    {"advance", "", "DURATION|--idle",
     "Move the clock by seconds, or by 5m, 2h or 1d; or until nothing more will happen.",
     "advance 1h", advance},
    {"queue", "", "[ID]...",
     "List the submitted jobs: each one's state, its expected start and why it waits.\n"
     "On a Slurm cluster, each waiting job has its priority by factor, and `forecast` its start.",
     "queue", queue},
    {"forecast", "", "[ID]...",
     "Run a copy of the present queue forward, and give each waiting job's expected start.",
     "forecast", forecast_starts},
    {"quota", "", "",
     "Draw the tree of queues and cohorts, with what each has, uses, borrows and lends.", "quota",
     quota},
    {"resize", "", "ID COUNT [--slot LABEL]",
     "Give a running job COUNT workers in all, or +N more or -N fewer. More are asked for\n"
     "through its queue and quota, all or nothing.",
     "resize 1 +5", resize},
};

}  // namespace

std::span<const Command> queue_commands() { return kQueueCommands; }

}  // namespace rq
