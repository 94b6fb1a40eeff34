#include "base/numbers.hpp"
#include "sched/gang.hpp"
#include "sched/scheduler.hpp"
#include "shell/commands.hpp"
#include "shell/kube.hpp"
#include "shell/queue_table.hpp"

namespace rq {
namespace {

Scheduler& scheduler_of(Session& session) {
  if (session.instance().parent() != nullptr) {
    throw Error("the queues belong to the first instance; go back to it with `instance use /`");
  }
  return session.queues().scheduler();
}

const QueuedJob& job_named(const Scheduler& scheduler, std::string_view text) {
  const JobId id = parse_number(text, "a job id");
  const QueuedJob* const job = scheduler.find(id);
  if (job == nullptr) throw Error(fmt::format("no job {} was submitted", id));
  return *job;
}

/// Looks up what the option says or, without it, what the file says.
template <typename LookUp>
auto choose(const std::optional<std::string>& option, const std::string& in_file,
            const std::string& file, LookUp look_up) {
  if (option) return look_up(*option);
  try {
    return look_up(in_file);
  } catch (const Error& error) {
    throw Error(file, 0, error.what());
  }
}

void submit(Session& session, Arguments& arguments) {
  const std::optional<std::string> queue = arguments.take_option("--queue");
  const std::optional<std::string> priority = arguments.take_option("--priority");
  const std::optional<std::string> runtime = arguments.take_option("--runtime");
  arguments.expect(1);
  Scheduler& scheduler = scheduler_of(session);
  const QueueConfig& config = scheduler.config();
  const std::string& file = arguments[0];
  const std::shared_ptr<const Query> query = session.instance().jobspecs().get(file);
  const Request& request = query->request();
  adopt_declarations(session, file, request);

  Submission submission{
      .need = nullptr,
      .queue = choose(queue, request.queue, file,
                      [&](std::string_view name) { return config.queue_index(name); }),
      .priority = choose(priority, request.priority, file,
                         [&](std::string_view name) { return config.priority(name); }),
      .estimate = request.duration,
      .runtime = runtime ? parse_duration(*runtime) : 0};
  if (runtime && submission.runtime == 0) throw Error("--runtime must be at least a second");

  session.engine().shape_of(*query);
  session.warn(session.engine().take_warnings());
  try {
    submission.need = scheduler.need_for(request, submission.queue);
  } catch (const Refusal& refusal) {
    throw Error(file, 0,
                fmt::format("refused, since it can never run in the queue '{}': {}",
                            config.queues[submission.queue].name, refusal.what()));
  }
  session.queues().submit(submission, file);
}

void advance(Session& session, Arguments& arguments) {
  const bool until_idle = arguments.take_flag("--idle");
  arguments.expect(until_idle ? 0 : 1);
  Scheduler& scheduler = session.queues().scheduler();
  const Time goal = until_idle ? kHorizon : scheduler.now() + parse_duration(arguments[0]);
  if (!until_idle && goal >= kHorizon) throw Error("the clock stops short of a hundred years");

  while (!Session::interrupted() && scheduler.now() < goal) {
    const Time next = std::min(goal, session.queues().next_event().value_or(goal));
    if (next == kHorizon) break;
    session.queues().run_until(next);
  }
  const Dispatcher& dispatcher = scheduler.dispatcher();
  std::size_t waiting = dispatcher.backing_off().size();
  for (std::size_t queue = 0; queue < scheduler.config().queues.size(); ++queue) {
    waiting += dispatcher.line(queue).in_order().size();
  }
  session.results().print("INFO: t={}: {} running, {} waiting\n", scheduler.now(),
                          dispatcher.running().size(), waiting);
}

void queue(Session& session, Arguments& arguments) {
  const bool as_json = arguments.take_flag("--json");
  arguments.expect_at_least(0);
  const Scheduler& scheduler = scheduler_of(session);
  std::vector<const QueuedJob*> jobs;
  for (const std::string& id : arguments.from(0)) jobs.push_back(&job_named(scheduler, id));
  if (jobs.empty()) {
    for (const QueuedJob& job : scheduler.jobs()) jobs.push_back(&job);
  }
  session.results().write((as_json ? queue_json : queue_table)(session.queues(), jobs));
}

void resize(Session& session, Arguments& arguments) {
  const std::string label = arguments.take_option("--slot").value_or("");
  arguments.expect(2);
  Scheduler& scheduler = scheduler_of(session);
  const QueuedJob& job = job_named(scheduler, arguments[0]);
  const std::string_view text = arguments[1];
  const bool is_relative = text.starts_with('+') || text.starts_with('-');
  Amount count = parse_number(text.substr(is_relative ? 1 : 0), "the count");
  if (is_relative) {
    const Amount present = counts_of(job)[sized_entry(*job.need->request, label).index];
    count = text.starts_with('+') ? saturating_add(present, count) : present - count;
  }
  scheduler.resize(job.id, count, label);
  if (job.growth == nullptr) return;
  session.results().print("INFO: t={}: job {} waits to grow to {}\n", scheduler.now(), job.id,
                          count);
}

constexpr Command kQueueCommands[] = {
    {"submit", "", "JOBSPEC [--queue NAME] [--priority CLASS|N] [--runtime DURATION]",
     "Put a job in a queue. It starts whole, with at least the least of each count range.\n"
     "It runs for --runtime, and is stopped at the jobspec's duration.",
     "submit data/pod.yaml --priority 10 --runtime 20m", submit},
    {"advance", "", "DURATION|--idle",
     "Move the clock by seconds, or by 5m, 2h or 1d; or until nothing more will happen.",
     "advance 1h", advance},
    {"queue", "", "[--json] [ID]...",
     "List the submitted jobs: each one's state, its expected start and why it waits.", "queue",
     queue},
    {"resize", "", "ID COUNT [--slot LABEL]",
     "Give a running job COUNT workers in all, or +N more or -N fewer. More are asked for\n"
     "through its queue and quota, all or nothing.",
     "resize 1 +5", resize},
};

}  // namespace

std::span<const Command> queue_commands() { return kQueueCommands; }

}  // namespace rq
