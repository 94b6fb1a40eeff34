// Gives the bytes to every reader of traces and to that of openb's nodes, and replays what loads.

#include <cstdint>
#include <cstdlib>

#include "report/jobs_csv.hpp"
#include "report/report.hpp"
#include "site/load.hpp"
#include "site/queue_file.hpp"
#include "site/scenarios.hpp"
#include "traces/readers.hpp"

namespace rq {
namespace {

constexpr std::size_t kMaxJobs = 40;
constexpr const char* kQueueFiles[] = {
    "machine: {cores: 16}\nqueues: [{name: a, policy: conservative}]",
    "queues: [{name: a, policy: easy, preempt: own-queue}]",
    "queues: [{name: a, pool: {concurrency: 3, cpu-cap: 4}}]"};

void replay_on(const Graph& graph, const Trace& trace, std::size_t choice) {
  const Input queues{"queues", kQueueFiles[choice % std::size(kQueueFiles)]};
  Replayed result{{}, trace, make_scenario("", parse_queue_file(queues), {&graph}, trace), {}, {}};
  const ScenarioRun& run = result.run =
      run_scenario(trace, result.scenario, 1, {.finds_causes = true});
  result.summary = summarize(trace, run);
  for (std::size_t i = 0; i < run.jobs.size(); ++i) {
    const ScenarioRun::Job& job = run.jobs[i];
    const auto submit = static_cast<double>(trace.jobs[i].submit);
    if (job.ran_to_its_end() && !(submit <= job.start && job.start <= job.end)) std::abort();
  }
  write_jobs_csv(trace, run, true, [](std::string_view) {});
  const std::string html = replay_report(result);
  if (html.find("<script") != std::string::npos) std::abort();
}

void try_as_trace(const Input& input, const TraceOptions& options) try {
  const Trace trace = read_trace(input, options);
  Time last = 0;
  for (const TraceJob& job : trace.jobs) {
    if (job.submit < last || job.run < 1 || job.run > job.estimate) std::abort();
    if (!(job.cpu_demand > 0 && job.cpu_seconds > 0)) std::abort();
    last = job.submit;
  }
  static const Graph machine = built_in_machine();
  if (trace.jobs.size() <= kMaxJobs) replay_on(machine, trace, input.text.size());
} catch (const Error&) {
}

void try_as_events(const Input& input) try {
  static const Trace trace =
      read_trace({"jobs", "submit,run,cores\n2024-01-01,5,9\n2024-01-02,5,9\n"});
  static const Graph machine = built_in_machine();
  Warnings warnings;
  Scenario scenario = make_scenario("", QueueConfig::single("easy"), {&machine}, trace);
  scenario.outages = std::make_shared<Outages>(read_outages(input, trace, warnings));
  run_scenario(trace, scenario, 1);
} catch (const Error&) {
}

void try_as_nodes(const Input& input) try {
  Warnings warnings;
  const Graph graph = read_openb_nodes(input, {.allowlist = {}, .max_vertices = 2000}, warnings);
  static const Trace trace = read_trace({"jobs", "submit,run,memory,gpus\n0,5,9,0.5\n1,5,9,0\n"});
  replay_on(graph, trace, input.text.size());
} catch (const Error&) {
}

}  // namespace
}  // namespace rq

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const rq::Input input{"fuzz", std::string(reinterpret_cast<const char*>(data), size)};
  rq::try_as_trace(input, {});
  rq::try_as_trace(input, {.columns = "JobID,JobName,Submit,SubmitLine,Elapsed,ReqMem,ReqTRES"});
  rq::try_as_events(input);
  rq::try_as_nodes(input);
  return 0;
}
