// The commands that replay a trace, and write its reports.

#include <deque>
#include <filesystem>

#include "base/spelling.hpp"
#include "base/split.hpp"
#include "commands/commands.hpp"
#include "report/jobs_csv.hpp"
#include "report/plan_answers.hpp"
#include "report/report.hpp"
#include "site/variations.hpp"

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

  void watch(ReplayOptions& options) {
    options.interrupted = &session_.interrupted();
    if (session_.has_terminal()) {
      options.progress = [this](std::size_t ended, std::size_t total) { show(ended, total); };
    }
  }

  void watch(SearchOptions& options) {
    options.interrupted = &session_.interrupted();
    if (!session_.has_terminal()) return;
    options.progress = [this](std::size_t trials, const Candidate* best) {
      if (!is_due()) return;
      show(fmt::format("{} machines tried{}", trials,
                       best == nullptr ? "" : fmt::format(", the best at {}", best->price)));
    };
  }

 private:
  bool is_due() const { return since_shown_.seconds() >= 0.25; }

  void show(std::size_t ended, std::size_t total) {
    if (!is_due()) return;
    show(fmt::format("{} of {} jobs ({}%)", ended, total,
                     100 * ended / std::max<std::size_t>(total, 1)));
  }

  void show(std::string_view text) {
    since_shown_ = {};
    is_shown_ = true;
    session_.write_to_stderr(fmt::format("\r{}; Ctrl-C stops\x1b[K", text));
  }

  Session& session_;
  Stopwatch since_shown_;
  bool is_shown_ = false;
};

/// The options that all these commands have.
ReplayOrder take_order(Arguments& arguments) {
  constexpr std::string_view kReserves[] = {"count", "resources"};
  ReplayOrder order{"", arguments.take_option("--columns").value_or("")};
  order.options.first_seed = parse_number(arguments.take_option("--seed").value_or("1"), "--seed");
  if (const auto cores = arguments.take_option("--cores")) {
    order.cores = parse_number(*cores, "--cores", 1, kMaxCountedCores);
  }
  if (const auto reserve = arguments.take_option("--reserve")) {
    order.reserve = static_cast<Reserve>(check_choice("--reserve", *reserve, kReserves));
  }
  order.from = arguments.take_option("--from");
  order.to = arguments.take_option("--to");
  order.events = arguments.take_option("--events");
  order.queue_order = arguments.take_option("--order");
  if (const auto load = arguments.take_option("--load")) order.load = parse_load_factor(*load);
  std::vector<std::string>& by = order.options.by;
  for (const std::string& list : arguments.take_options("--by")) {
    if (list.empty()) throw UsageError("--by needs a value");
    for (const std::string_view key : split(list, ",")) {
      if (std::ranges::count(by, key) == 0) by.emplace_back(key);
    }
  }
  order.options.replay.finds_causes = arguments.take_flag("--causes");
  return order;
}

/// Before the run, so that a bad name shows at once.
std::optional<OutputFile> open_if_named(const std::optional<std::string>& path) {
  if (!path) return std::nullopt;
  return std::make_optional<OutputFile>(*path);
}

void write_jobs(OutputFile& file, const Trace& trace, const ScenarioRun& run, bool with_causes) {
  write_jobs_csv(trace, run, with_causes, [&](std::string_view text) { file.out().write(text); });
  file.finish();
}

/// "jobs.csv" becomes "jobs-NAME.csv", with only such characters of the name as are safe there.
std::string path_for_scenario(const std::string& path, std::string name) {
  const auto is_unsafe = [](unsigned char c) {
    return c < 0x80 && std::isalnum(c) == 0 && c != '.';
  };
  std::ranges::replace_if(name, is_unsafe, '-');
  std::filesystem::path whole(path);
  return whole.replace_filename(
      fmt::format("{}-{}{}", whole.stem().string(), name, whole.extension().string()));
}

void replay_trace(Session& session, Arguments& arguments) {
  ReplayOrder order = take_order(arguments);
  const std::optional<std::string> policy = arguments.take_option("--policy");
  const std::optional<std::string> queue_file = arguments.take_option("--queues");
  std::optional<OutputFile> csv = open_if_named(arguments.take_option("--jobs-csv"));
  std::optional<OutputFile> report = open_if_named(arguments.take_option("--report"));
  arguments.expect(1);
  order.trace = arguments[0];
  ReplayOptions& options = order.options.replay;
  const bool lists_causes = options.finds_causes;
  options.finds_causes |= report.has_value();
  Extras* const extras = session.extras();
  const bool is_kept = extras != nullptr && extras->replayed != nullptr;
  options.numbers_leaves = csv || report || is_kept;
  if (extras != nullptr) options.order = extras->order;
  Replayed result = [&] {
    Progress progress(session);
    progress.watch(options);
    return session.site().replay(order, queue_file, policy);
  }();
  session.answer(session.results(), result);
  session.flush();

  if (csv) write_jobs(*csv, result.trace, result.run, lists_causes);
  if (report) report->out().write(replay_report(result));
  bool are_in_place = !report || report->commit(!result.run.was_interrupted);
  are_in_place &= !csv || csv->commit(!result.run.was_interrupted);
  if (!are_in_place) session.warn("the files that they would replace stay as they were");
  if (is_kept) *extras->replayed = std::move(result);
}

void compare_scenarios(Session& session, Arguments& arguments) {
  ReplayOrder order = take_order(arguments);
  if (const auto seeds = arguments.take_option("--seeds")) {
    order.options.seeds = parse_number(*seeds, "--seeds", 1, 1000);
  }
  if (const auto threads = arguments.take_option("--threads")) {
    order.options.threads = parse_number(*threads, "--threads", 1, 256);
  }
  std::optional<OutputFile> report = open_if_named(arguments.take_option("--report"));
  const std::optional<std::string> csv = arguments.take_option("--jobs-csv");
  const std::vector<std::string> variations = arguments.take_options("--vary");
  arguments.expect_at_least(variations.empty() ? 2 : 1);
  order.options.keeps_runs = csv.has_value();
  order.trace = arguments[0];
  const Comparison result = [&] {
    Progress progress(session);
    progress.watch(order.options.replay);
    return session.site().compare(order, arguments.from(1), variations);
  }();
  session.answer(session.results(), result);
  session.flush();
  if (result.scenarios.empty()) return;
  std::deque<OutputFile> files;
  if (csv) {
    for (const Compared& one : result.scenarios) {
      write_jobs(files.emplace_back(path_for_scenario(*csv, one.name)),
                 one.scaled ? *one.scaled : result.trace, *one.run,
                 order.options.replay.finds_causes);
    }
  }
  if (report) {
    report->out().write(comparison_report(result.trace, result.scenarios));
    report->commit();
  }
  for (OutputFile& file : files) file.commit();
}

SearchOptions take_search_options(Arguments& arguments) {
  SearchOptions options;
  if (const auto budget = arguments.take_option("--budget")) {
    options.budget = parse_as<double>(*budget);
    if (!(options.budget >= 0 && options.budget < 1e18)) {
      throw Error("--budget must be a number from 0, not " + quote_briefly(*budget));
    }
  }
  if (const auto trials = arguments.take_option("--trials")) {
    options.trials = parse_number(*trials, "--trials", 1, 1'000'000);
  }
  if (const auto threads = arguments.take_option("--threads")) {
    options.threads = parse_number(*threads, "--threads", 1, 256);
  }
  return options;
}

void plan_purchase(Session& session, Arguments& arguments) {
  PlanOrder order{arguments.take_options("--add"), arguments.take_option("--queues"),
                  take_search_options(arguments)};
  std::optional<OutputFile> report = open_if_named(arguments.take_option("--report"));
  order.targets = arguments.take_options("--target");
  const bool is_for_trace = !order.targets.empty();
  std::optional<OutputFile> csv =
      open_if_named(is_for_trace ? arguments.take_option("--jobs-csv") : std::nullopt);
  if (is_for_trace) {
    order.replay = take_order(arguments);
    order.policy = arguments.take_option("--policy");
    order.replay.options.keeps_runs = csv.has_value();
    arguments.expect(1);
    order.replay.trace = arguments[0];
  } else {
    order.losses = arguments.take_options("--lose");
    try {
      arguments.expect_at_least(1);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}; a plan without --target is for manifests", error.what()));
    }
    order.manifests.assign(arguments.from(0).begin(), arguments.from(0).end());
  }
  const Planned plan = [&] {
    Progress progress(session);
    progress.watch(order.search);
    return is_for_trace ? session.site().plan_for_trace(order)
                        : session.site().plan_for_manifests(order);
  }();
  session.answer(session.results(), plan);
  session.flush();
  const std::optional<Candidate>& answer = plan.advice.answer;
  session.verdict_status = !answer ? 2 : answer->doubts.empty() ? 0 : 3;
  if (csv && plan.run) {
    write_jobs(*csv, *plan.trace, *plan.run, order.replay.options.replay.finds_causes);
    csv->commit();
  }
  if (csv && !plan.run) session.warn("without an answer, --jobs-csv has nothing to write");
  if (!report) return;
  report->out().write(plan_report(plan));
  if (!report->commit(!plan.was_interrupted)) {
    session.warn("the file that it would replace stays as it was");
  }
}

constexpr Command kReplayCommands[] = {
    {"replay", "",
     "TRACE [--policy P] [--order O] [--queues FILE] [--reserve count|resources] [--cores N] "
     "[--columns LIST] [--from TIME] [--to TIME] [--events FILE] [--load X] [--by LIST] [--causes] "
     "[--seed N] [--jobs-csv FILE] [--report FILE.html]",
     "Run a workload through the queues, and print wait, slowdown, throughput and use. TRACE is\n"
     "SWF, sacct --parsable2 or --json, openb pods, a CSV or a timeline. It runs on an empty copy\n"
     "of the loaded machine or, without one, on the cores that an SWF header or --cores gives.\n"
     "Where the trace has start times, what was recorded is shown beside the replay.\n"
     "  --policy     fcfs, best-effort, easy or conservative\n"
     "  --order      submission, shortest, largest or fair-share\n"
     "  --queues     a queue file, which may also give a machine and worker pools; or the\n"
     "               objects of Kueue or Volcano\n"
     "  --reserve    book counts of cores, or particular resources through the matcher\n"
     "  --columns    those of sacct output that has no header\n"
     "  --from, --to count only the jobs submitted between two dates, or times such as 7d\n"
     "  --events     outages, drains and maintenance: a table, or from sacctmgr show event\n"
     "  --load       let jobs arrive this many times as fast\n"
     "  --by         waits by user, account, qos, queue, size, length or month\n"
     "  --causes     split the waits by cause\n"
     "  --seed       for pools with random dispatch\n"
     "  --jobs-csv   write a line for each job, in Batsim's columns\n"
     "  --report     write a page of charts",
     "replay data/traces/small.swf --policy easy --report small.html", replay_trace},
    {"compare", "",
     "TRACE [SCENARIO]... [--vary KEY=A,B,C] [--order O] [--reserve count|resources] [--cores N] "
     "[--columns LIST] [--from TIME] [--to TIME] [--events FILE] [--load X] [--by LIST] [--causes] "
     "[--seed N] [--seeds N] [--threads N] [--jobs-csv FILE] [--report FILE.html]",
     "Replay one workload under several set-ups, and show them side by side. A SCENARIO is a\n"
     "queue file, a file of Kueue's or Volcano's objects, a slurm.conf, a queue policy,\n"
     "`recorded`, or `slurm` for the cluster that is loaded.\n"
     "  --vary       make a scenario of each value of policy, order, half-life, reservations,\n"
     "               concurrency, cores, nodes, add-nodes, match-policy or load; may be repeated\n"
     "  --seeds      how many seeds random dispatch is run with; 10 by default\n"
     "  --threads    the most replays at once\n"
     "  --jobs-csv   write each scenario's jobs, with its name before the file's extension\n"
     "The other options are those of `replay`.",
     "compare data/traces/small.swf fcfs easy conservative", compare_scenarios},
    {"plan", "",
     "TRACE|MANIFEST... [--target BOUND] [--add OFFER] [--budget N] [--lose node|zone] "
     "[--trials N] [--threads N] [--policy P] [--order O] [--queues FILE] "
     "[--reserve count|resources] [--cores N] [--columns LIST] [--from TIME] [--to TIME] "
     "[--events FILE] [--load X] [--by LIST] [--causes] [--seed N] [--jobs-csv FILE] "
     "[--report FILE.html]",
     "Find the cheapest machine on which a trace meets its targets, or on which manifests fit.\n"
     "A run that ends with it exits 2 if there is none, and 3 if that is unknown.\n"
     "  --target     [QUEUE:]FIGURE, then <, <=, > or >=, and a bound; may be repeated\n"
     "  --add        a kind of node on offer, such as like=m001,price=9,max=100, or\n"
     "               cores=64,memory=256GiB,gpus=4,price=30, or a node group; may be repeated\n"
     "  --budget     the most to spend\n"
     "  --lose       for manifests: they must also fit with any one node, or zone, lost\n"
     "  --trials     how many machines to try\n"
     "  --threads    the most trials at once\n"
     "The other options are those of `replay`; --by, --causes and --jobs-csv tell of the answer.",
     "plan data/traces/small.swf --policy easy --target 'p95_wait<10m'", plan_purchase},
};

}  // namespace

std::span<const Command> replay_commands() { return kReplayCommands; }

}  // namespace rq
