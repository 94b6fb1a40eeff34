#include <fmt/core.h>

#include <random>

#include "sim/scenario_machine.hpp"
#include "t/replay/replaying.hpp"
#include "t/support/refusal.hpp"

namespace rq::test {
namespace {

const std::string kOneQueue = "queues: [{name: q, policy: easy}]";

/// "START-END" or "refused" for each job, after its queue if the scenario has several.
std::string schedule_of(const std::string& jobs, const std::string& yaml,
                        const ReplayBasis& basis = {}) {
  const Trace trace = trace_of(jobs);
  const Scenario scenario = scenario_of(yaml, trace, basis);
  const ScenarioRun run = run_scenario(trace, scenario, 1);
  std::string text;
  for (const ScenarioRun::Job& job : run.jobs) {
    if (!text.empty()) text += ' ';
    if (job.state == JobOutcome::State::kRejected) {
      text += "refused";
      continue;
    }
    if (scenario.config.queues.size() > 1) text += run.queues[job.queue] + ":";
    text += fmt::format("{}-{}", job.start, job.end);
  }
  for (const std::string& warning : run.warnings) text += "; " + warning;
  return text;
}

std::string random_jobs(std::mt19937& random, int count) {
  std::string text = "submit,run,estimate,cores,priority\n";
  for (unsigned submit = 0; count > 0; --count) {
    submit += random() % 12;
    for (const unsigned value :
         {submit, 1 + unsigned(random() % 60), 20 + unsigned(random() % 60)}) {
      text += std::to_string(value) + ",";
    }
    text += std::to_string(1 + random() % 8);
    text += random() % 8 == 0 ? ",1\n" : ",0\n";
  }
  return text;
}

TEST(Scenario, TasksShareACap) {
  EXPECT_EQ(schedule_of("name,submit,cpu_demand,cpu_seconds\nA,0,4,12\nB,0,1,6\nC,2,4,3\n",
                        "machine: {nodes: 1, cores: 16}\n"
                        "queues: [{name: q, pool: {concurrency: 12, cpu-cap: 4}}]"),
            "0-5 0-6 2-4");
}

TEST(Scenario, APoolKnowsNoEstimates) {
  EXPECT_EQ(schedule_of("submit,run,estimate,cpu_seconds\n0,30,20,\n0,30,20,30\n",
                        "machine: {nodes: 1, cores: 2}\n"
                        "queues: [{name: q, pool: {concurrency: 2}}]"),
            "0-30 0-30");
}

TEST(Scenario, RoutesByNameOrByDeclaredCpus) {
  const std::string queues =
      "machine: {nodes: 3, cores: 8, memory: 8 GiB}\nqueues:\n"
      "- {name: wide, max-cpu: 8}\n"
      "- {name: one, max-cpu: 1, pool: {nodes: 1, concurrency: 4, cpu-limit: 1, memory-limit: 1 "
      "GiB}}\n"
      "- {name: four, max-cpu: 4, pool: {nodes: 1, concurrency: 4, cpu-limit: 2}}\n";
  // The pools' nodes are theirs alone, so the two wide jobs take turns on the third.
  EXPECT_EQ(schedule_of("submit,run,cpus,queue,memory\n0,10,0.5\n0,10,4\n0,10,4,one\n0,10,8\n"
                        "0,10,8\n0,10,9\n0,10,1,,2048\n",
                        queues),
            "one:0-10 four:0-20 one:0-40 wide:0-10 wide:10-20 refused refused");
  EXPECT_TRUE(has(schedule_of("submit,run,queue\n0,10,One\n", queues), "undeclared queue 'One'"));
}

TEST(Scenario, CpuMemoryGpusAndModelsEachBind) {
  const Graph graph =
      machine_of("sn,cpu_milli,memory_mib,gpu,model\nt,4000,1000,2,T4\nv,4000,1000,1,V100\n");
  const std::pair<std::string, std::string> cases[] = {
      {"2.5,1,0,\n2.5,1,0,\n2.5,1,0,\n", "0-10 0-10 10-20"},
      {"1,600,0,\n1,600,0,\n1,600,0,\n", "0-10 0-10 10-20"},
      {"1,1,2,\n1,1,1,\n1,1,1,\n", "0-10 0-10 10-20"},
      {"1,1,1,V100\n1,1,1,V100\n1,1,1,V100|T4\n", "0-10 10-20 0-10"},
      // A share lies on one gpu, and a whole gpu is one that nobody shares.
      {"1,1,0.6,T4\n1,1,0.6,T4\n1,1,0.6,T4\n1,1,0.4,T4\n", "0-10 0-10 10-20 0-10"},
      {"1,1,0.1,V100\n1,1,1,V100\n", "0-10 10-20"},
      {"5,1,0,\n1,1001,0,\n1,1,3,\n1,1,1,A10\n", "refused refused refused refused"},
  };
  for (const auto& [rows, expected] : cases) {
    std::string jobs = "submit,run,cores,memory,gpus,gpu_models\n";
    for (const char c : rows) {
      if (jobs.back() == '\n') jobs += "0,10,";
      jobs += c;
    }
    EXPECT_EQ(schedule_of(jobs, kOneQueue, {&graph}), expected) << rows;
  }
}

TEST(Scenario, SaysWhatTheMachineCannotHonour) {
  const std::string job = "submit,run,memory,gpus,gpu_models\n0,10,1,1,a100\n";
  EXPECT_EQ(
      schedule_of(job, "machine: {nodes: 1, cores: 1, gpus: 1}\n" + kOneQueue),
      "0-10; t: jobs ask for memory, which the machine does not describe; that part is "
      "ignored (1 job); t: jobs ask for gpu models, which the machine does not describe; that part "
      "is ignored (1 job)");
  EXPECT_TRUE(has(schedule_of(job, kOneQueue, {.cores = 1}), "by count only cores matter"));
}

TEST(Scenario, FragmentationShowsOnlyByResources) {
  const std::string jobs = "submit,run,cores,nodes\n0,10,1,1\n0,10,1,1\n0,10,2,1\n";
  const auto under = [&](const std::string& policy, Reserve reserve) {
    const std::string yaml = "machine: {nodes: 2, cores: 2, match-policy: " + policy + "}\n";
    const std::string text = schedule_of(jobs, yaml + kOneQueue, {.reserve = reserve});
    return text.substr(0, text.find(';'));
  };
  EXPECT_EQ(under("spread", Reserve::kResources), "0-10 0-10 10-20");
  EXPECT_EQ(under("pack", Reserve::kResources), "0-10 0-10 0-10");
  EXPECT_EQ(under("spread", Reserve::kCount), "0-10 0-10 0-10");
}

TEST(Scenario, AFlatGraphGivesTheStartsOfACountUnderFcfs) {
  std::mt19937 random(1);
  const std::string jobs = random_jobs(random, 300);
  const std::string fcfs = "queues: [{name: q}]";
  EXPECT_EQ(schedule_of(jobs, fcfs, {.cores = 20, .reserve = Reserve::kResources}),
            schedule_of(jobs, fcfs, {.cores = 20}));
}

TEST(Scenario, AddsNodesToAGraphOrAHeader) {
  const std::string more = "machine: {add-nodes: 2}\n" + kOneQueue;
  const Trace trace =
      trace_of("; MaxProcs: 12\n; MaxNodes: 3\n1 0 -1 5 1 -1 -1 1 5 -1 1 1 1 -1 -1 -1 -1 -1\n");
  EXPECT_EQ(scenario_of(more, trace).cores, 20);
  const Graph graph = built_in_machine();
  EXPECT_EQ(schedule_of("submit,run,cores,nodes\n0,5,64,4\n0,5,5,5\n", more, {&graph}),
            "0-5 refused");
}

TEST(Scenario, AddsNoNodeAfterTheHighestId) {
  Graph graph = uniform_machine({.nodes = 1, .cores = 1}, 100);
  graph.set_serial(0, kUnbounded);
  EXPECT_TRUE(has(refusal([&] { add_nodes(graph, 1, 100); }), "ids or ranks are too high"));
}

TEST(Scenario, IsRefusedWithLineAndCause) {
  const std::string two = "machine: {nodes: 2, cores: 2}\nqueues:\n";
  const std::pair<std::string, std::string> cases[] = {
      {kOneQueue, "t: it does not say what machine to run on"},
      {two + "- {name: a, pool: {nodes: 3, concurrency: 1}}", "s:3: the pool needs 3 of"},
      {two + "- {name: a, pool: {concurrency: 1}}\n- {name: b, pool: {concurrency: 1}}",
       "s:4: the pool needs 1 of the machine's nodes, and 0 are left"},
      {two + "- {name: a, pool: {concurrency: 0}}", "s:3: "},
      {two + "- {name: a, pool: {concurrency: 1, cpu-cap: 0}}", "a number of cpus from 0.001"},
      {two + "- {name: a, pool: {concurrency: 1, memory-cap: 64}}", "an amount such as 64 GiB"},
      {two + "- {name: a, pool: {concurrency: 1, dispatch: rnadom}}", "'random'"},
      {two + "- {name: a, policy: easy, pool: {concurrency: 1}}", "a pool has no `policy`"},
      {"machine: {cores: 2}\nqueues: [{name: a, pool: {concurrency: 1}}]",
       "s:2: a pool needs a machine with nodes"},
      {"machine: {nodes: 2}\n" + kOneQueue, "say how many `cores`"},
      {"machine: {cores: 2, match-policy: lwo}\n" + kOneQueue, "s:1: "},
  };
  for (const auto& one : cases) {
    EXPECT_TRUE(has(refusal([&] { schedule_of("submit,run\n0,1\n", one.first); }), one.second));
  }
}

TEST(Summary, FollowsTheDefinitions) {
  const Trace trace = trace_of("submit,run,cores,queue\n0,20,2,a\n5,5,1,b\n10,30,2,a\n");
  const Scenario scenario = scenario_of("queues: [{name: q}]", trace, {.cores = 2});
  const Summary summary = summarize(trace, run_scenario(trace, scenario, 1));
  // They run from 0 to 20, from 20 to 25 and from 25 to 55.
  const std::pair<std::string, double> figures[] = {
      {"makespan", 55},           {"throughput", 3 * 3600 / 55.0},    {"mean_wait", 10},
      {"p95_wait", 15},           {"mean_turnaround", 85 / 3.0},      {"p95_turnaround", 45},
      {"mean_slowdown", 6.5 / 3}, {"mean_bounded_slowdown", 4.5 / 3}, {"use_core", 105 / 110.0},
      {"peak_concurrency", 1}};
  for (const auto& [key, value] : figures) EXPECT_DOUBLE_EQ(summary.overall[key], value) << key;
  ASSERT_EQ(summary.queues.size(), 2U);
  EXPECT_DOUBLE_EQ(summary.queues[0]["mean_wait"], 7.5);
  EXPECT_DOUBLE_EQ(summary.queues[1]["use_core"], 5 / 110.0);
}

TEST(Summary, UseIsOfWhatIsUp) {
  Graph graph = machine_of("sn,cpu_milli,memory_mib,gpu\na,2000,1,0\nb,2000,1,0\n");
  graph.set_down(1, true);
  const Trace trace = trace_of("submit,run\n0,10\n");
  for (const Reserve reserve : {Reserve::kCount, Reserve::kResources}) {
    const Scenario scenario = scenario_of(kOneQueue, trace, {.graph = &graph, .reserve = reserve});
    EXPECT_EQ(summarize(trace, run_scenario(trace, scenario, 1)).overall["use_core"], 0.5);
  }
}

TEST(Summary, CountsRunsThatWereEvicted) {
  const Trace trace = trace_of("submit,run,cores,priority\n0,10,1,0\n2,10,1,0\n5,10,2,1\n");
  const Scenario scenario = scenario_of(
      "queues: [{name: q, preempt: own-queue, retry: {limit: 0}}]", trace, {.cores = 2});
  const Metrics all = summarize(trace, run_scenario(trace, scenario, 1)).overall;
  EXPECT_EQ(all["preemptions"], 2);
  EXPECT_EQ(all["failed"], 2);
  EXPECT_EQ(all["peak_concurrency"], 2);
  EXPECT_DOUBLE_EQ(all["use_core"], 28 / 30.0);
}

TEST(Compare, GivesForEachScenarioWhatItGivesAlone) {
  const std::string queues[] = {
      "{name: q, policy: easy}",
      "{name: q, policy: conservative}",
      "{name: q, preempt: own-queue}",
      "{name: q, pool: {concurrency: 3, cpu-cap: 6}}",
      "{name: q, pool: {concurrency: 3, cpu-limit: 2, dispatch: least-loaded}}",
      "{name: a, max-cpu: 4, pool: {nodes: 2, concurrency: 4}}, {name: b, policy: easy}"};
  for (unsigned seed = 1; seed <= 6; ++seed) {
    std::mt19937 random(seed);
    const Trace trace = trace_of(random_jobs(random, 60));
    const ReplayBasis basis{.reserve = seed % 2 == 0 ? Reserve::kCount : Reserve::kResources};
    std::vector<Scenario> scenarios;
    for (const std::string& list : queues) {
      scenarios.push_back(
          scenario_of("machine: {nodes: 3, cores: 8}\nqueues: [" + list + "]", trace, basis));
    }
    const auto results =
        compare(trace, scenarios, {.first_seed = seed, .seeds = 3, .threads = seed});
    ASSERT_EQ(results.size(), scenarios.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      ASSERT_EQ(results[i].runs.size(), i == 3 || i == 5 ? 3U : 1U);
      for (std::size_t run = 0; run < results[i].runs.size(); ++run) {
        const Summary alone = summarize(trace, run_scenario(trace, scenarios[i], seed + run));
        EXPECT_TRUE(results[i].runs[run] == alone) << queues[i] << ", seed " << seed;
        EXPECT_EQ(alone.overall["completed"] + alone.overall["killed"], 60);
      }
    }
    EXPECT_GT(spread_of(results[3], "mean_turnaround").deviation, 0);
  }
}

TEST(Compare, AnInterruptStopsSchedulersPoolsAndComparisons) {
  std::mt19937 random(1);
  const Trace trace = trace_of(random_jobs(random, 3000));
  for (const std::string queue : {"{name: q}", "{name: q, pool: {concurrency: 4}}"}) {
    const Scenario scenario =
        scenario_of("machine: {nodes: 4, cores: 8}\nqueues: [" + queue + "]", trace);
    std::atomic<bool> stop = false;
    const ReplayOptions options{[&](std::size_t ended, std::size_t) { stop = ended > 0; }, &stop};
    const ScenarioRun run = run_scenario(trace, scenario, 1, options);
    const Metrics all = summarize(trace, run).overall;
    EXPECT_TRUE(run.was_interrupted);
    EXPECT_GT(all["completed"], 0);
    EXPECT_GT(all["unfinished"], 0);
    EXPECT_TRUE(compare(trace, {&scenario, 1}, {.replay = {.interrupted = &stop}}).empty());
  }
}

}  // namespace
}  // namespace rq::test
