#include <sys/stat.h>

#include "base/spelling.hpp"
#include "base/stopwatch.hpp"
#include "report/jobs_csv.hpp"
#include "report/report.hpp"
#include "sched/backfill/policy.hpp"
#include "shell/commands.hpp"
#include "shell/replay_file.hpp"
#include "shell/replay_output.hpp"

namespace rq {
namespace {

constexpr std::string_view kReserves[] = {"count", "resources"};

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
struct ReplayArguments {
  ReplayArguments(Session& session, Arguments& arguments)
      : json(arguments.take_flag("--json")),
        report(arguments.take_option("--report")),
        columns(arguments.take_option("--columns").value_or("")),
        seed(parse_number(arguments.take_option("--seed").value_or("1"), "--seed")) {
    if (!session.options().load_file.empty()) site.graph = &session.engine().graph();
    site.settings = session.engine().settings();
    site.max_vertices = session.options().load.max_vertices;
    site.max_file_bytes = session.options().max_file_bytes;
    if (const auto cores = arguments.take_option("--cores")) {
      site.cores = parse_number(*cores, "--cores", 1, kMaxCountedCores);
    }
    if (const auto reserve = arguments.take_option("--reserve")) {
      check_choice("--reserve", *reserve, kReserves);
      site.reserve = *reserve == "count" ? Reserve::kCount : Reserve::kResources;
    }
  }

  /// Scenarios have no say in which rows count, so that each sees the same jobs, alone or compared.
  Trace read(Session& session, const std::string& path) const {
    const bool has_other_machine = site.graph != nullptr || site.cores > 0;
    const std::size_t most = std::min(site.max_file_bytes, kMaxTraceBytes);
    Trace trace = read_trace(read_input(path, most), {columns, has_other_machine});
    session.warn(trace.warnings);
    return trace;
  }

  bool json;
  std::optional<std::string> report;
  std::string columns;
  std::uint64_t seed;
  Site site;
};

bool exists(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0;
}

/// Those that no result may overwrite.
std::vector<std::string> files_in_use(const Session& session, const Arguments& arguments,
                                      std::span<const Scenario> scenarios) {
  const Options& options = session.options();
  std::vector<std::string> files = {options.load_file, options.queue_file, options.test_output};
  files.insert(files.end(), arguments.from(0).begin(), arguments.from(0).end());
  for (const Scenario& scenario : scenarios) {
    files.push_back(scenario.config.queues.front().source);
    files.push_back(scenario.config.machine.file);
  }
  return files;
}

void replay_trace(Session& session, Arguments& arguments) {
  const ReplayArguments shared(session, arguments);
  const std::optional<std::string> policy = arguments.take_option("--policy");
  const std::optional<std::string> csv_path = arguments.take_option("--jobs-csv");
  const std::optional<std::string> queue_file = arguments.take_option("--queues");
  arguments.expect(1);

  QueueConfig config = queue_file ? read_queue_file(*queue_file, shared.site.max_file_bytes)
                                  : session.queues().config();
  if (queue_file) session.warn(caveats_of(config));
  if (policy) {
    check_choice("queue policy", *policy, queue_policy_names());
    if (std::ranges::all_of(config.queues, [](const QueueSpec& q) { return q.pool.has_value(); })) {
      throw Error(config.queues.front().source, 0,
                  "--policy does not apply: all its queues are worker pools");
    }
    for (QueueSpec& queue : config.queues) queue.policy = *policy;
  }
  const Trace trace = shared.read(session, arguments[0]);
  const Scenario scenario = make_scenario("", std::move(config), shared.site, trace);
  std::vector<std::string> in_use = files_in_use(session, arguments, {&scenario, 1});
  PendingFile csv(csv_path, in_use);
  PendingFile report(shared.report, in_use);

  const ScenarioRun run =
      run_scenario(trace, scenario, shared.seed,
                   Progress(session).options(csv.is_wanted() || report.is_wanted()));
  session.warn(run.warnings);
  const Summary summary = summarize(trace, run);
  (shared.json ? print_replay_json : print_replay)(session.results(), trace, scenario, run,
                                                   summary);
  session.flush();
  csv.write([&](Output& file) {
    write_jobs_csv(trace, run, [&](std::string_view text) { file.write(text); });
  });
  report.write([&](Output& file) { file.write(replay_report(trace, scenario, run, summary)); });
  if (run.was_interrupted) session.warn("the results cover only the jobs that had ended");
}

/// A file's name without its folder and extension, unless another scenario would have that too.
std::string scenario_name(const std::string& path, std::span<const std::string> all) {
  const auto stem = [](const std::string& whole) {
    const std::string name = whole.substr(whole.rfind('/') + 1);
    return name.substr(0, name.rfind('.'));
  };
  return std::ranges::count(all, stem(path), stem) > 1 || stem(path).empty() ? path : stem(path);
}

void compare_scenarios(Session& session, Arguments& arguments) {
  const ReplayArguments shared(session, arguments);
  CompareOptions options{.first_seed = shared.seed};
  if (const auto seeds = arguments.take_option("--seeds")) {
    options.seeds = parse_number(*seeds, "--seeds", 1, 1000);
  }
  if (const auto threads = arguments.take_option("--threads")) {
    options.threads = parse_number(*threads, "--threads", 1, 256);
  }
  arguments.expect_at_least(2);

  const std::span<const std::string> names = arguments.from(1);
  std::vector<QueueConfig> configs;
  for (const std::string& name : names) {
    const bool is_policy = std::ranges::count(queue_policy_names(), name) > 0 && !exists(name);
    configs.push_back(is_policy ? QueueConfig::single(name)
                                : read_queue_file(name, shared.site.max_file_bytes));
    session.warn(caveats_of(configs.back()));
  }
  const Trace trace = shared.read(session, arguments[0]);
  std::vector<Scenario> scenarios;
  for (std::size_t i = 0; i < names.size(); ++i) {
    scenarios.push_back(
        make_scenario(scenario_name(names[i], names), std::move(configs[i]), shared.site, trace));
  }
  std::vector<std::string> in_use = files_in_use(session, arguments, scenarios);
  PendingFile report(shared.report, in_use);

  const std::vector<Compared> results = [&] {
    Progress progress(session);
    options.replay = progress.options(false);
    return compare(trace, scenarios, options);
  }();
  if (results.empty()) return session.warn("unfinished runs cannot be compared");
  for (const Compared& result : results) {
    for (const std::string& warning : result.warnings) session.warn(result.name + ": " + warning);
  }
  if (shared.json) {
    print_comparison_json(session.results(), trace, results, shared.seed);
  } else {
    print_comparison(session.results(), trace, results);
  }
  session.flush();
  report.write([&](Output& file) { file.write(comparison_report(trace, results)); });
}

constexpr Command kReplayCommands[] = {
    {"replay", "",
     "TRACE [--policy P] [--queues FILE] [--reserve count|resources] [--cores N] [--columns LIST] "
     "[--seed N] [--jobs-csv FILE] [--report FILE.html] [--json]",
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
     "[--seeds N] [--threads N] [--report FILE.html] [--json]",
     "Replay one workload under several set-ups, and show them side by side. A SCENARIO is a\n"
     "queue file or the name of a queue policy. Random dispatch is run with 10 seeds, or\n"
     "--seeds. --threads limits the replays at once; the other options are those of `replay`.",
     "compare data/traces/small.swf fcfs easy conservative", compare_scenarios},
};

}  // namespace

std::span<const Command> replay_commands() { return kReplayCommands; }

}  // namespace rq
