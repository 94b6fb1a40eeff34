#include "site/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "report/plan_answers.hpp"
#include "t/replay/asking.hpp"

namespace rq::test {
namespace {

std::string jobs_to_plan_for(std::mt19937& random, bool has_gpus) {
  std::string jobs = "submit,run,estimate,cores,gpus\n";
  for (unsigned i = 0, time = 0; i < 24; ++i) {
    time += random() % 40;
    const unsigned run = 1 + random() % 200;
    const unsigned estimate = run + random() % 200;
    const unsigned gpus = has_gpus && i % 6 == 0 ? 1 : 0;
    const unsigned cores = 1 + random() % (has_gpus ? 4 : 8);
    jobs += fmt::format("{},{},{},{},{}\n", time, run, estimate, cores, gpus);
  }
  return jobs;
}

/// Those that a watch can stop early, and one that it cannot.
std::string random_target(std::mt19937& random) {
  constexpr std::string_view kFigures[] = {"mean_wait<", "p95_wait<=", "max_wait<",
                                           "p95_turnaround<", "mean_turnaround<="};
  const std::size_t choice = random() % (std::size(kFigures) + 1);
  if (choice == std::size(kFigures)) return "mean_slowdown<1.5";
  return fmt::format("{}{}", kFigures[choice], random() % 150 + (choice > 2 ? 200 : 1));
}

bool replay_meets(const Trace& trace, const std::string& queue_file, const std::string& text) {
  const Summary summary = summarize(trace, run_scenario(trace, scenario_of(queue_file, trace), 1));
  Target target = Target::parse(text);
  target.resolve(summary);
  return summary.overall["completed"] == summary.overall["jobs"] &&
         target.is_met_by(target.figure_in(summary));
}

Planned plan_of(const std::string& jobs, const std::string& queue_file, PlanOrder order) {
  order.replay.trace = scratch_file("plan.csv", jobs);
  order.queue_file = scratch_file("plan.yaml", queue_file);
  return Site(built_in_machine()).plan_for_trace(order);
}

constexpr std::string_view kPlannedPolicies[] = {"easy", "fcfs", "conservative", "best-effort"};

TEST(Plan, FindsTheFewestCoresThatTryingEveryCountDoes) {
  int with_setbacks = 0;
  for (unsigned seed = 1; seed <= 40; ++seed) {
    std::mt19937 random(seed);
    const std::string jobs = jobs_to_plan_for(random, false);
    const std::string target = random_target(random);
    const std::string queues =
        fmt::format("queues: [{{name: q, policy: {}}}]", kPlannedPolicies[seed % 4]);
    const Trace trace = trace_of(jobs);
    Amount cores = 1;
    while (!replay_meets(trace, fmt::format("{}\nmachine: {{cores: {}}}", queues, cores), target)) {
      ASSERT_LE(++cores, 24 * 8);
    }
    const Advice advice = plan_of(jobs, queues, {.targets = {target}}).advice;
    ASSERT_TRUE(advice.answer && advice.next_cheaper) << "seed " << seed;
    EXPECT_EQ(advice.answer->counts, Counts{cores}) << "seed " << seed;
    EXPECT_EQ(advice.next_cheaper->counts, Counts{cores - 1});
    EXPECT_TRUE(advice.is_exhaustive);
    with_setbacks += advice.setbacks.empty() ? 0 : 1;
  }
  EXPECT_GT(with_setbacks, 0) << "bisection would have passed";
}

TEST(Plan, FindsTheCheapestNodesThatTryingEveryMachineDoes) {
  int answered = 0;
  constexpr int kSeeds = 12;
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    std::mt19937 random(seed);
    const std::string jobs = jobs_to_plan_for(random, true);
    const std::string target = random_target(random);
    const unsigned price = 3 + random() % 9;
    const double budget = seed % 3 == 0 ? 6 : 1000;
    const std::string base =
        fmt::format("queues: [{{name: q, policy: {}}}]\nmachine: {{nodes: 1, cores: 4, gpus: 1}}\n",
                    kPlannedPolicies[seed % 4]);
    const Trace trace = trace_of(jobs);
    std::optional<double> cheapest;
    for (unsigned a = 0; a <= 5; ++a) {
      for (unsigned b = 0; b <= 3; ++b) {
        const double cost = 4 * a + price * b;
        const std::string groups = fmt::format(
            "node-groups: [{{name: a, cores: 4, nodes: {}}}, {{name: b, cores: 6, gpus: 1, nodes: "
            "{}}}]",
            a, b);
        if (cost > cheapest.value_or(budget)) continue;
        if (replay_meets(trace, base + groups, target)) cheapest = cost;
      }
    }
    const Advice advice =
        plan_of(jobs, base,
                {.offers = {"name=a,cores=4,price=4,max=5",
                            fmt::format("name=b,cores=6,gpus=1,max=3,price={}", price)},
                 .search = {.budget = budget},
                 .targets = {target}})
            .advice;
    EXPECT_EQ(advice.answer ? std::optional(advice.answer->price) : std::nullopt, cheapest)
        << "seed " << seed;
    answered += cheapest ? 1 : 0;
  }
  EXPECT_GT(answered, kSeeds / 2);
  EXPECT_LT(answered, kSeeds);
}

TEST(PurchaseSearch, FindsTheCheapestWhereAnyMachineMayPass) {
  for (unsigned seed = 1; seed <= 60; ++seed) {
    std::mt19937 random(seed);
    std::vector<Offering> offers(1 + seed % 3);
    for (Offering& offer : offers) {
      offer = {"", 0.5 * (1 + random() % 9), 0, 1 + Amount(random() % 6)};
    }
    std::map<Counts, bool> passes;
    const auto judge = [&](const Probe& probe) {
      return Candidate{.passes = passes.at(probe.counts)};
    };
    const PurchaseSearch prices(offers, judge, {});
    std::optional<double> cheapest;
    for (Counts counts(offers.size()); counts.back() <= offers.back().most;) {
      if ((passes[counts] = random() % 9 == 0)) {
        cheapest = std::min(cheapest.value_or(1e9), prices.price_of(counts));
      }
      std::size_t wheel = 0;
      while (++counts[wheel] > offers[wheel].most && wheel + 1 < counts.size()) counts[wheel++] = 0;
    }
    const Advice advice = advise(offers, judge, {.search = {.trials = 1000, .threads = 1}});
    EXPECT_EQ(advice.answer ? std::optional(advice.answer->price) : std::nullopt, cheapest) << seed;
    EXPECT_TRUE(advice.is_exhaustive);
  }
}

TEST(PurchaseSearch, TradesOneOfferForAnotherWhereItCannotTryAll) {
  // The second gives more for its price, and some of the first are needed.
  const auto judge = [](const Probe& probe) {
    return Candidate{.passes =
                         probe.counts[0] >= 30 && probe.counts[0] + 4 * probe.counts[1] >= 830};
  };
  const Advice advice =
      advise({{"a", 1, 0, 5000}, {"b", 2, 0, 5000}}, judge, {.search = {.trials = 200}});
  EXPECT_FALSE(advice.is_exhaustive);
  EXPECT_LE(advice.answer.value().price, 1.02 * (30 + 2 * 200));
}

TEST(TargetWatch, StopsARunOnlyOnceItsTargetIsLost) {
  std::string jobs = "submit,run,cores\n";
  for (int i = 0; i < 100; ++i) jobs += "0,10,1\n";
  const Trace trace = trace_of(jobs);
  const Scenario scenario = scenario_of("queues: [{name: q}]\nmachine: {cores: 1}", trace);
  const ScenarioRun whole = run_scenario(trace, scenario, 1);
  // The job at index i waits for 10 i seconds.
  const auto lost_at = [&](std::string_view text) {
    Target target = Target::parse(text);
    target.resolve(summarize(trace, whole));
    TargetWatch watch({&target, 1}, trace, whole);
    std::size_t first = trace.jobs.size();
    run_scenario(trace, scenario, 1, {.on_end = [&](std::size_t job, const JobOutcome& outcome) {
                   if (watch.note_end(job, outcome) != nullptr) first = std::min(first, job);
                 }});
    return first;
  };
  EXPECT_EQ(lost_at("max_wait<100"), 10);
  EXPECT_EQ(lost_at("q:max_wait<=100"), 11);
  EXPECT_EQ(lost_at("p95_wait<100"), 15);
  EXPECT_EQ(lost_at("p95_wait<940"), 99);
  EXPECT_EQ(lost_at("p95_wait<=940"), 100);
  EXPECT_EQ(lost_at("mean_wait<=1"), 5);
  EXPECT_EQ(lost_at("max_wait>5"), 100);
}

TEST(PlanOnThreads, GivesTheSameOnAnyNumber) {
  std::mt19937 random(1);
  const std::string jobs = jobs_to_plan_for(random, true);
  std::size_t trials_shown = 0;
  const auto report_on = [&](std::size_t threads) {
    return plan_report(
        plan_of(jobs, "queues: [{name: q, policy: easy}]\nmachine: {nodes: 1, cores: 4, gpus: 1}",
                {.offers = {"like=node0,price=5", "cores=8,price=7"},
                 .search = {.trials = 12,
                            .threads = threads,
                            .progress = [&](std::size_t trials,
                                            const Candidate*) { trials_shown = trials; }},
                 .targets = {"p95_wait<1m"}}));
  };
  const std::string report = report_on(1);
  EXPECT_TRUE(has(report, "more node"));
  EXPECT_EQ(report, report_on(4));
  EXPECT_GE(trials_shown, 12);
}

TEST(PlanOnThreads, ReadsManifestsAndTimelinesSafely) {
  const Outcome manifests = run_program(
      "-L data/kubernetes/nodes.yaml --pods data/kubernetes/pods.yaml "
      "--queues data/kubernetes/node-groups.yaml "
      "-e 'plan data/kubernetes/shop.yaml --lose node --threads 4'");
  EXPECT_EQ(manifests.status, 0) << manifests.out << manifests.err;
  const Outcome timeline = run_program(
      "-e \"plan data/kuberay/experiment-3.yaml --queues data/kuberay/node-group.yaml --threads 4 "
      "--target 'max_wait<1'\"");
  EXPECT_EQ(timeline.status, 0) << timeline.err;
  EXPECT_TRUE(has(timeline.out, "Answer: 9 more nodes of ray, for 3.6 an hour\n"));
}

TEST(PlanOnThreads, StopsWhenInterrupted) {
  std::mt19937 random(1);
  std::atomic<bool> stop = false;
  const auto progress = [&](std::size_t trials, const Candidate*) { stop = trials > 0; };
  const Planned plan =
      plan_of(jobs_to_plan_for(random, false), "queues: [{name: q}]",
              {.search = {.interrupted = &stop, .progress = progress}, .targets = {"max_wait<1"}});
  EXPECT_TRUE(plan.was_interrupted);
  EXPECT_FALSE(plan.advice.is_exhaustive);
  EXPECT_TRUE(has(plan_report(plan), "The search was interrupted"));
}

/// Four jobs of 4 cores come at once, each for 100 s, and by the record none waited.
Outcome plan_for_four(const std::string& options, const std::string& queues = "{name: q}",
                      int nodes = 1) {
  return ask(
      "plan four.csv --queues four.yaml " + options,
      {{"four.csv",
        "submit,start,run,cores,queue\n0,0,100,4,a\n0,0,100,4,a\n0,0,100,4,b\n0,0,100,4,b\n"},
       {"four.yaml",
        fmt::format("queues: [{}]\nmachine: {{nodes: {}, cores: 4}}", queues, nodes)}});
}

TEST(Plan, NamesTheAnswerTheNextCheaperAndItsOwnError) {
  const Outcome outcome = plan_for_four("--target 'max_wait<=100' --add like=node0,price=9");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(has(outcome.out,
                  "Answer: 1 more node of node0, for 9\n"
                  "There, longest wait (s) is 100.00.\n"
                  "The next cheaper fails: the machine as it is; longest wait (s) is 300.00.\n"));
  EXPECT_TRUE(has(outcome.out, "own error, on the machine as it is: over 4 jobs, mean wait 150 s"));
  EXPECT_TRUE(has(plan_for_four("--target 'a:max_wait<1'").out, "Answer: 1 more node of node0\n"));
  EXPECT_TRUE(has(plan_for_four("--target 'b:max_wait<1'").out, "Answer: 3 more nodes of node0\n"));

  const JsonAnswer json(plan_for_four("--json --target 'max_wait<1' --add cores=12,price=2.5"));
  EXPECT_EQ(json["answer"].at("add").at("12-core").integer(), 1);
  EXPECT_EQ(json["answer"].at("price").number(), 2.5);
  EXPECT_EQ(json["next_cheaper"].at("figures").items()[0].number(), 300);
  EXPECT_EQ(json["loads"].items().size(), 3);
  EXPECT_TRUE(json["exhaustive"].boolean());
}

TEST(Plan, SaysWhenFewerWouldDo) {
  const std::string out = plan_for_four("--target 'max_wait<=100'", "{name: q}", 6).out;
  EXPECT_TRUE(has(out, "Answer: the machine as it is\n"));
  EXPECT_TRUE(has(out, "Fewer would do: 4 fewer nodes of node0; there, longest wait (s) is 100"));
  EXPECT_TRUE(
      has(plan_for_four("--target 'use_core>90%' --target 'max_wait<1'", "{name: q}", 6).out,
          "Answer: 2 fewer nodes of node0\n"));
}

TEST(Plan, SaysWhyNoPurchaseWillDo) {
  const std::string target = "--target 'max_wait<1' ";
  const std::pair<Outcome, std::string> cases[] = {
      {plan_for_four(target, "{name: q, quota: {core: 8}}"), "a quota (50%)"},
      {plan_for_four(target + "--add like=node0,max=2"), "The `max` of node0 allows 2 more."},
      {plan_for_four(target + "--add like=node0,price=9 --budget 20"), "budget of 20 is too small"},
      {ask("plan wide.csv --queues four.yaml --add like=node0 " + target,
           {{"wide.csv", "name,submit,run,cores,nodes\nbig,0,9,8,1\nb,0,9,1,1\n"}}),
       "To plan for the other jobs, give --target 'rejected<=1'."}};
  for (const auto& [outcome, cause] : cases) {
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(has(outcome.out, "Answer: no purchase will do\n"));
    EXPECT_TRUE(has(outcome.out, cause));
  }
}

TEST(Plan, SaysWhereTheCurveIsNotMonotonic) {
  // With 5 cores the long job starts at once, and the wide one has to wait for it.
  const Outcome outcome = ask("plan odd.csv --policy best-effort --target 'max_wait<50'",
                              {{"odd.csv", "submit,run,cores\n0,10,3\n1,10,4\n2,1000,2\n"}});
  EXPECT_TRUE(has(outcome.out, "Answer: 4 cores\n"));
  EXPECT_TRUE(has(outcome.out, "Not monotonic: it fails again with 5 cores.\n"));
  EXPECT_TRUE(has(outcome.out, "is 18.00 with 4 cores, but 1001.00 with 5 cores.\n"));
}

TEST(Plan, RefusesWhatItCannotRead) {
  const std::pair<std::string, std::string> cases[] = {
      {"--target p95_wait", "--target takes [QUEUE:]FIGURE"},
      {"--target 'p95_wiat<1h'", "did you mean 'p95_wait'?"},
      {"--target 'c:p95_wait<1h'", "unknown queue 'c'"},
      {"--target 'p95_wait<soon'", "'soon'"},
      {"--target 'use_core>80'", "'80' is no share such as 0.8 or 80%"},
      {"--target 'max_wait<1' --add like=node9", "no node or node pool 'node9'"},
      {"--target 'max_wait<1' --add like=node0,prize=3", "did you mean 'price'?"},
      {"--target 'max_wait<1' --add like=node0,price=9,5", "such as like=m001,price=9.5"},
      {"--target 'max_wait<1' --add like=node0,price=3 --add cores=2", "give every offer a price"},
      {"--target 'max_wait<1' --budget -1", "--budget must be a number from 0"},
      {"--target 'max_wait<1' --lose node", "--lose"},
      {"", "A plan for a trace needs a --target"}};
  for (const auto& [options, fault] : cases) {
    const Outcome outcome = plan_for_four(options);
    EXPECT_EQ(outcome.status, 1) << options;
    EXPECT_TRUE(has(outcome.err, fault));
  }
}

}  // namespace
}  // namespace rq::test
