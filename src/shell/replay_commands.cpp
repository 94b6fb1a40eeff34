// The commands that replay a trace, and write its reports.

#include "base/spelling.hpp"
#include "report/jobs_csv.hpp"
#include "report/report.hpp"
#include "shell/commands.hpp"

namespace rq {
namespace {

/// Keeps a line of progress on a terminal's standard error while a long run lasts.
class Progress {
 public:
  explicit Progress(Session& session) : session_(session) {}
  ~Progress() {
    if (is_shown_) session_.write_to_stderr("\r\x1b[K");
  }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  ReplayOptions options(bool numbers_leaves) {
    ReplayOptions options{.interrupted = &Session::interrupted(), .numbers_leaves = numbers_leaves};
    if (session_.has_terminal()) {
      options.progress = [this](std::size_t ended, std::size_t total) { show(ended, total); };
    }
    return options;
  }

 private:
  void show(std::size_t ended, std::size_t total) {
    constexpr double kInterval = 0.25;
    if (since_shown_.seconds() < kInterval) return;
    since_shown_ = {};
    is_shown_ = true;
    session_.write_to_stderr(fmt::format("\r{} of {} jobs ({}%); Ctrl-C stops\x1b[K", ended, total,
                                         100 * ended / total));
  }

  Session& session_;
  Stopwatch since_shown_;
  bool is_shown_ = false;
};

/// The options that both commands have.
ReplayOrder take_order(Arguments& arguments) {
  constexpr std::string_view kReserves[] = {"count", "resources"};
  ReplayOrder order{"", arguments.take_option("--columns").value_or("")};
  order.options.first_seed = parse_number(arguments.take_option("--seed").value_or("1"), "--seed");
  if (const auto cores = arguments.take_option("--cores"))
    order.cores = parse_number(*cores, "--cores", 1, kMaxCountedCores);
  if (const auto reserve = arguments.take_option("--reserve")) {
    order.reserve = static_cast<Reserve>(check_choice("--reserve", *reserve, kReserves));
  }
  return order;
}

/// Before the run, so that a bad name shows at once.
std::optional<OutputFile> open_if_named(const std::optional<std::string>& path) {
  if (!path) return std::nullopt;
  return std::make_optional<OutputFile>(*path);
}

void replay_trace(Session& session, Arguments& arguments) {
  ReplayOrder order = take_order(arguments);
  const std::optional<std::string> policy = arguments.take_option("--policy");
  const std::optional<std::string> queue_file = arguments.take_option("--queues");
  std::optional<OutputFile> csv = open_if_named(arguments.take_option("--jobs-csv"));
  std::optional<OutputFile> report = open_if_named(arguments.take_option("--report"));
  arguments.expect(1);
  order.trace = arguments[0];
  const Replayed result = [&] {
    Progress progress(session);
    order.options.replay = progress.options(csv || report);
    return session.site().replay(order, queue_file, policy);
  }();
  session.answer(session.results(), result);
  session.flush();

  if (csv) {
    write_jobs_csv(result.trace, result.run,
                   [&](std::string_view text) { csv->out().write(text); });
    csv->finish();
  }
  if (report)
    report->out().write(replay_report(result.trace, result.scenario, result.run, result.summary));
  bool are_in_place = !report || report->commit(!result.run.was_interrupted);
  are_in_place &= !csv || csv->commit(!result.run.was_interrupted);
  if (!are_in_place) session.warn("the files that they would replace stay as they were");
}

void compare_scenarios(Session& session, Arguments& arguments) {
  ReplayOrder order = take_order(arguments);
  if (const auto seeds = arguments.take_option("--seeds"))
    order.options.seeds = parse_number(*seeds, "--seeds", 1, 1000);
  if (const auto threads = arguments.take_option("--threads"))
    order.options.threads = parse_number(*threads, "--threads", 1, 256);
  std::optional<OutputFile> report = open_if_named(arguments.take_option("--report"));
  arguments.expect_at_least(2);
  order.trace = arguments[0];
  const Comparison result = [&] {
    Progress progress(session);
    order.options.replay = progress.options(false);
    return session.site().compare(order, arguments.from(1));
  }();
  session.answer(session.results(), result);
  session.flush();
  if (!report || result.scenarios.empty()) return;
  report->out().write(comparison_report(result.trace, result.scenarios));
  report->commit();
}

constexpr Command kReplayCommands[] = {
    {"replay", "",
     "TRACE [--policy P] [--queues FILE] [--reserve count|resources] [--cores N] [--columns LIST] "
     "[--seed N] [--jobs-csv FILE] [--report FILE.html]",
     "Run a workload through the queues, and print wait, slowdown, throughput and use. TRACE is\n"
     "SWF, sacct --parsable2, openb pods or a CSV. It runs on an empty copy of the loaded machine\n"
     "or, without one, on the cores that an SWF header or --cores gives.\n"
     "  --policy     fcfs, best-effort, easy or conservative\n"
     "  --queues     a queue file, which may also give a machine and worker pools\n"
     "  --reserve    book counts of cores, or particular resources through the matcher\n"
     "  --columns    those of sacct output that has no header\n"
     "  --seed       for pools with random dispatch\n"
     "  --jobs-csv   write a line for each job, in Batsim's columns\n"
     "  --report     write a page of charts",
     "replay data/traces/small.swf --policy easy --report small.html", replay_trace},
    {"compare", "",
     "TRACE SCENARIO... [--reserve count|resources] [--cores N] [--columns LIST] [--seed N] "
     "[--seeds N] [--threads N] [--report FILE.html]",
     "Replay one workload under several set-ups, and show them side by side. A SCENARIO is a\n"
     "queue file or the name of a queue policy. Random dispatch is run with 10 seeds, or\n"
     "--seeds. --threads limits the replays at once; the other options are those of `replay`.",
     "compare data/traces/small.swf fcfs easy conservative", compare_scenarios},
};

}  // namespace

std::span<const Command> replay_commands() { return kReplayCommands; }

}  // namespace rq
