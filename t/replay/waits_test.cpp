// Queue orders, outages, windows and the causes of waits.
#include <fmt/core.h>

#include <numeric>
#include <random>

#include "sched/backfill/policy.hpp"
#include "sched/order/order.hpp"
#include "sim/peak.hpp"
#include "sim/trace_edits.hpp"
#include "t/replay/replaying.hpp"
#include "t/support/refusal.hpp"

namespace rq::test {
namespace {

struct Case {
  std::string jobs;
  std::string queues;
  std::string events = {};
  std::optional<Trace::Span> window = {};
  ReplayBasis basis = {};
};

struct Ran {
  Trace trace;
  ScenarioRun run = {};

  explicit Ran(const Case& one, bool finds_causes = true) : trace(trace_of(one.jobs)) {
    if (one.window) cut_to_window(trace, *one.window);
    Scenario scenario = scenario_of(one.queues, trace, one.basis);
    if (!one.events.empty()) {
      scenario.outages = std::make_shared<Outages>(
          read_outages(decode_input("e", one.events, 1 << 20), trace, scenario.warnings));
    }
    run = run_scenario(trace, scenario, 1, {.finds_causes = finds_causes});
  }

  /// Of the jobs that count.
  std::string starts() const {
    std::string text;
    for (const ScenarioRun::Job& job : run.jobs) {
      if (job.is_counted) text += fmt::format("{}{}", text.empty() ? "" : " ", job.start);
    }
    return text;
  }

  std::string causes_of_last() const {
    std::string text;
    const std::vector<CauseTotal> names = causes_in(run);
    for (std::size_t cause = 0; cause < names.size(); ++cause) {
      const double seconds = run.causes.of(run.jobs.size() - 1)[cause];
      if (seconds != 0) {
        text += fmt::format("{}{}={}", text.empty() ? "" : " ", names[cause].key, seconds);
      }
    }
    return text;
  }
};

std::string on(const std::string& machine, const std::string& queue = "") {
  return fmt::format("machine: {{{}}}\nqueues: [{{name: q, {}}}]", machine, queue);
}

TEST(Orders, WorkWithEveryPolicy) {
  // No two of the last three fit together.
  const std::string jobs = "submit,run,cores\n0,10,5\n1,30,4\n2,20,3\n3,25,5\n";
  for (const std::string_view policy : queue_policy_names()) {
    const auto starts = [&](std::string_view order) {
      return Ran({jobs, on("cores: 5", fmt::format("policy: {}, order: {}", policy, order))})
          .starts();
    };
    EXPECT_EQ(starts("submission"), "0 10 40 60") << policy;
    EXPECT_EQ(starts("shortest"), "0 55 10 30") << policy;
    EXPECT_EQ(starts("largest"), "0 35 65 10") << policy;
  }
}

TEST(Orders, FairShareGoesByAccountAndThenByUser) {
  const std::string jobs =
      "submit,run,user,account\n0,1000,ann,a\n1,1000,ann,a\n2,1000,bob,a\n3,500,cy,b\n";
  for (const std::string_view policy : queue_policy_names()) {
    for (const std::string machine : {"cores: 1", "nodes: 1, cores: 1"}) {
      EXPECT_EQ(
          Ran({jobs, on(machine, fmt::format("policy: {}, order: fair-share", policy))}).starts(),
          "0 2500 1500 1000")
          << policy << ", " << machine;
    }
  }
}

TEST(Orders, FairShareForgetsByItsHalfLife) {
  const std::string jobs = "submit,run,user\n0,6000,ann\n6000,1200,bob\n6001,10,bob\n6002,10,ann\n";
  EXPECT_EQ(Ran({jobs, on("cores: 1", "order: fair-share")}).starts(), "0 6000 7200 7210");
  EXPECT_EQ(Ran({jobs, on("cores: 1", "order: fair-share, half-life: 5m")}).starts(),
            "0 6000 7210 7200");
}

TEST(Orders, AReviewStartsAJobThoughNothingEnds) {
  EXPECT_EQ(Ran({"submit,run,cores,user\n0,1000,1,ann\n1,10,2,ann\n2,10,1,bob\n",
                 on("cores: 2", "order: fair-share")})
                .starts(),
            "0 1000 300");
}

TEST(Events, DrainEvictOrAreKnownAhead) {
  const std::string jobs = "submit,run,cores\n0,100,2\n60,5,1\n";
  const std::pair<std::string, std::string> cases[] = {
      {"drain", "0 200"}, {"down", "200 300"}, {"maintenance", "200 300"}};
  for (const auto& [kind, starts] : cases) {
    for (const Reserve reserve : {Reserve::kCount, Reserve::kResources}) {
      for (const std::string nodes : {"all", "node[0-1]"}) {
        const Ran ran({jobs,
                       on("nodes: 2, cores: 1", "policy: easy"),
                       fmt::format("start,end,nodes,kind\n50,200,{},{}\n", nodes, kind),
                       {},
                       {.reserve = reserve}});
        EXPECT_EQ(ran.starts(), starts) << kind << ' ' << nodes;
        EXPECT_EQ(ran.run.jobs[0].preemptions, kind == "down" ? 1U : 0U) << kind;
      }
    }
  }
}

TEST(Events, ThatOverlapCountOnce) {
  for (const Reserve reserve : {Reserve::kCount, Reserve::kResources}) {
    EXPECT_EQ(
        Ran({"submit,run,cores\n30,5,1\n31,5,2\n",
             on("nodes: 2, cores: 1"),
             "start,end,nodes,kind\n0,50,node0,drain\n20,90,node0,down\n25,60,node0,maintenance\n",
             {},
             {.reserve = reserve}})
            .starts(),
        "30 90");
  }
}

TEST(Events, AreReadAsSacctmgrPrintsThem) {
  const std::string jobs = "submit,run,cores\n2024-03-01T08:00:00,5,2\n";
  const std::string parsable =
      "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n"
      "c||2024-01-01T00:00:00|Unknown||Cluster Registered TRES|\n"
      "c|node1|2024-03-01T07:00:00|2024-03-01T08:10:00|DRAIN*|a \"bad|fan|root(0)\n"
      "c|gone7|2024-03-01T07:00:00|Unknown|DOWN|sold|root(0)\n";
  const std::string aligned =
      "   Cluster        NodeName           TimeStart             TimeEnd  State     Reason \r\n"
      "---------- --------------- ------------------- ------------------- ------ ---------- \r\n"
      "         c                 2024-01-01T00:00:00             Unknown        Cluster R+ \r\n"
      "         c node1           2024-03-01T07:00:00 2024-03-01T08:10:00 DRAIN*  a bad fan \r\n"
      "         c gone7           2024-03-01T07:00:00             Unknown   DOWN       sold \r\n";
  for (const std::string& events : {parsable, aligned}) {
    const Ran ran({jobs, on("nodes: 2, cores: 1"), events});
    EXPECT_EQ(ran.starts(), "600");
    ASSERT_EQ(ran.run.warnings.size(), 2U);
    EXPECT_TRUE(has(ran.run.warnings[1], "no node 'gone7'"));
  }
}

TEST(Events, AreRefusedWithLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"hello\n", "e: not a list of events"},
      {"start,end\n1,2\n", "e:1: there is no column 'nodes'"},
      {"start,end,nodes\n9,2,all\n", "e:2: it ends before it starts"},
      {"start,end,nodes\n1,2,\n", "e:2: an event has `nodes`"},
      {"start,end,nodes,kind\n1,2,all,dwon\n", "e:2: unknown kind of event 'dwon'"},
      {"start,end,nodes\n2024-01-01,,all\n", "e:2: '2024-01-01' is a date, and the trace has none"},
      {"start,end,nodes\n1,2,n[0-99999999]\n", "e:2: the events name over"},
      {"start,end,nodes\n1,2,n[0-1000000]\n", "e:2: the event names over 1000000 nodes"},
      {"NodeName|TimeStart|TimeEnd\nlong-name+|1|2\n", "e:2: the node's name is cut short"},
      {"start,end,cores\n1,2,1\n", "e:2: a number of cores suits only a replay by count"}};
  for (const auto& one : cases) {
    EXPECT_TRUE(has(refusal([&] {
                      Ran({"submit,run\n0,1\n", on("nodes: 1, cores: 1"), one.first});
                    }),
                    one.second));
  }
}

TEST(Events, OfTheWholeMachineCountForEachNode) {
  std::string events = "start,end,nodes\n";
  for (int i = 0; i < 2001; ++i) events += "1,2,all\n";
  EXPECT_EQ(refusal([&] {
              Ran({"submit,run\n0,1\n", on("nodes: 5000, cores: 1"), events});
            }),
            "e:2002: the events take over 10000000 nodes between them");
}

TEST(Window, BeginsWithWhatTheRecordHasRunningAndWaiting) {
  const std::string jobs =
      "name,submit,start,run\nended,0,0,10\nwaits,1,200,20\nruns,2,90,50\nin,105,220,5\nlate,300,"
      "300,5\n";
  const Ran ran({jobs, on("cores: 1"), "", Trace::Span{100, 200}});
  // `runs` has 40 s left at 100, and then `waits` takes 20.
  EXPECT_EQ(ran.starts(), "160");
  const Metrics all = summarize(ran.trace, ran.run).overall;
  EXPECT_EQ(all["jobs"], 1);
  EXPECT_EQ(all["mean_wait"], 55);
  EXPECT_EQ(all["use_core"], 1);
  EXPECT_TRUE(has(refusal([&] {
                    Ran({jobs, on("cores: 1"), "", Trace::Span{110, 300}});
                  }),
                  "no job was submitted in the window"));
}

TEST(Window, PutsRunningJobsOnTheirOwnNodes) {
  const std::string jobs =
      "JobID|Submit|Start|ElapsedRaw|NCPUS|NodeList\n1|0|0|100|1|node0\n2|0|0|100|1|node1\n3|50|"
      "100|5|2|node0\n";
  EXPECT_EQ(
      Ran({jobs, on("nodes: 2, cores: 2, match-policy: pack"), "", Trace::Span{10, 99}}).starts(),
      "100");
}

TEST(Window, WithoutARecordGivesTheStartsOfTheWhole) {
  const std::string jobs = "submit,run\n0,100\n10,50\n20,5\n";
  EXPECT_EQ(Ran({jobs, on("cores: 1", "order: shortest"), "", Trace::Span{5, 15}}).starts(), "105");
}

TEST(Causes, AreNamed) {
  const std::string two = "nodes: 2, cores: 2, memory: 4 MiB, gpus: 1, match-policy: spread";
  const std::string head = "submit,run,cores,nodes,memory,gpus\n";
  const std::pair<Case, std::string> cases[] = {
      {{head + "0,10,4\n1,5,1\n", on(two)}, "short_of_core=9"},
      {{head + "0,10,2,2,8\n1,5,1,1,1\n", on(two)}, "short_of_memory=9"},
      {{head + "0,10,2,2,,2\n1,5,1,1,,1\n", on(two)}, "short_of_gpu=9"},
      {{head + "0,10,2,2\n1,5,2,1\n", on(two)}, "fragmentation=9"},
      {{head + "0,10,3\n1,5,4\n2,50,1\n", on(two, "policy: easy")},
       "reservation=8 short_of_core=5"},
      {{head + "0,10,3\n1,5,4\n2,50,1\n", on("cores: 4")}, "behind_head=8 short_of_core=5"},
      {{head + "0,10,1\n1,5,1\n", on(two, "quota: {core: 1}")}, "quota=9"},
      {{head + "0,10,1\n1,5,1\n", on(two, "pool: {nodes: 1, concurrency: 1}")}, "limit=9"},
      // What is free on other nodes is of no use to it.
      {{head + "0,10,2\n1,5,1\n", on(two, "nodes: {hostlist: [node0]}")}, "short_of_core=9"},
      {{head + "0,10,1\n", on("cores: 1", "retry: {backoff: 3}"), "start,end,cores\n4,20,1\n"},
       "evicted=7 short_of_core=13"},
      {{"JobID|Submit|Eligible|ElapsedRaw|NCPUS\n1|0|0|10|1\n2|1|7|5|1\n", on("cores: 1")},
       "held=6 short_of_core=3"}};
  for (const auto& [one, causes] : cases) {
    EXPECT_EQ(Ran(one).causes_of_last(), causes) << one.jobs << one.queues;
  }
}

Case random_case(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned bound) { return random() % bound; };
  Case one{"submit,run,estimate,cores,nodes,memory,priority,user,queue\n", "",
           "start,end,nodes,kind\n"};
  for (unsigned submit = 0, job = 0; job < 50; ++job, submit += below(4) * 20) {
    one.jobs += fmt::format("{},{},{},{},{},{},{},u{},{}\n", submit, 10 + 10 * below(30),
                            100 + 10 * below(30), 2 + below(3), below(3), below(8), below(8) / 7,
                            below(4), "ab"[below(2)]);
  }
  for (const std::string_view kind : {"down", "drain", "maintenance"}) {
    const auto start = 10 * below(200);
    one.events += fmt::format("{},{},node{},{}\n", start, start + 10 * below(40), below(3), kind);
  }
  one.queues = fmt::format(
      "machine: {{nodes: 3, cores: 4, memory: 8 MiB}}\nqueues:\n"
      "- {{name: a, policy: {}, order: {}, preempt: any-queue, retry: {{backoff: {}}}}}\n"
      "- {{name: b, policy: {}, order: {}, quota: {{core: 6}}}}",
      queue_policy_names()[seed % 4], queue_order_names()[seed / 4 % 4], 15 * below(2),
      queue_policy_names()[below(4)], queue_order_names()[below(4)]);
  one.basis.reserve = seed / 16 % 2 == 0 ? Reserve::kCount : Reserve::kResources;
  return one;
}

TEST(Causes, AddUpToEachWaitAndChangeNoStart) {
  std::map<std::string, double> seen;
  for (unsigned seed = 0; seed < 64; ++seed) {
    const Ran ran(random_case(seed));
    ASSERT_EQ(ran.starts(), Ran(random_case(seed), false).starts()) << "seed " << seed;
    for (std::size_t job = 0; job < ran.run.jobs.size(); ++job) {
      ASSERT_TRUE(ran.run.jobs[job].ran_to_its_end()) << "seed " << seed;
      const std::span<const double> causes = ran.run.causes.of(job);
      ASSERT_GE(std::ranges::min(causes), 0) << "seed " << seed;
      ASSERT_EQ(std::accumulate(causes.begin(), causes.end(), 0.0),
                ran.run.jobs[job].start - static_cast<double>(ran.trace.jobs[job].submit))
          << "seed " << seed << ", job " << job;
    }
    for (const CauseTotal& cause : summarize(ran.trace, ran.run).overall.causes) {
      seen[cause.key] += cause.seconds;
    }
  }
  for (const char* cause :
       {"behind_head", "reservation", "quota", "evicted", "fragmentation", "short_of_core"}) {
    EXPECT_GT(seen[cause], 0) << cause;
  }
}

TEST(Causes, IdleResourcesAreThoseWhileJobsWait) {
  const Ran ran({"submit,run,cores\n0,10,3\n2,5,2\n100,5,1\n", on("cores: 4")});
  EXPECT_EQ(summarize(ran.trace, ran.run).overall["idle_core"], 0.25);
}

TEST(Percentile, IsByNearestRankHoweverTheValuesLie) {
  std::mt19937 random(1);
  // In the last, the sample sees only the few large values.
  for (const unsigned every : {1, 7, 25}) {
    std::vector<double> values(5000);
    for (std::size_t i = 0; i < values.size(); i += every) {
      values[i] = static_cast<double>(1 + random() % 900);
    }
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    EXPECT_EQ(percentile_of(values, 95), sorted[4749]) << every;
  }
}

TEST(Peak, IsTheMostAtAnyStart) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<double> starts;
    std::vector<double> ends;
    const unsigned span = 1 + random() % 200;
    for (unsigned runs = 1 + random() % 40; runs > 0; --runs) {
      starts.push_back(static_cast<double>(random() % span));
      ends.push_back(starts.back() + static_cast<double>(1 + random() % 9));
    }
    std::size_t most = 0;
    for (const double time : starts) {
      const auto has_passed = [&](double other) { return other <= time; };
      most = std::max<std::size_t>(most, std::ranges::count_if(starts, has_passed) -
                                             std::ranges::count_if(ends, has_passed));
    }
    ASSERT_EQ(peak_overlap(starts, ends), most) << round;
  }
}

TEST(Demands, AreSpreadAsEvenlyAsTheNodesAllow) {
  const Graph unequal = machine_of("sn,cpu_milli,memory_mib,gpu\na,2000,9,0\nb,8000,90,1\n");
  const std::string head = "submit,run,cores,nodes,memory,gpus\n";
  EXPECT_EQ(Ran({head + "0,10,10,2,60,1\n0,10,11,2\n", "queues: [{name: q}]", "", {}, {&unequal}})
                .starts(),
            "0 -1");
  // Three cores on two nodes leave one of four, and are not all on one node.
  EXPECT_EQ(Ran({head + "0,10,3,2\n0,10,1\n0,10,1\n", on("nodes: 2, cores: 2")}).starts(),
            "0 0 10");
  EXPECT_EQ(
      Ran({head + "0,10,3,2\n0,10,8,1\n", on("nodes: 2, cores: 8, match-policy: pack")}).starts(),
      "0 10");
}

TEST(Demands, OfAllMemoryKeepOthersOffTheNode) {
  EXPECT_EQ(Ran({"JobID|Submit|ElapsedRaw|NCPUS|ReqMem\n1|0|10|1|0n\n2|0|10|1|1Mn\n",
                 on("nodes: 1, cores: 8, memory: 1 GiB")})
                .starts(),
            "0 10");
}

TEST(Demands, KeepToTheirFeatures) {
  Graph graph = machine_of("sn,cpu_milli,memory_mib,gpu\na,1000,9,0\nb,1000,9,0\n");
  graph.set_property(1, "fast", "yes");
  const Ran ran(
      {"JobID|Submit|ElapsedRaw|NCPUS|Constraints\n1|0|10|1|fast\n2|0|10|1|odd|fast\n3|0|10|1|"
       "odd\n",
       "queues: [{name: q, policy: easy}]",
       "",
       {},
       {&graph}});
  EXPECT_EQ(ran.starts(), "0 10 0");
  ASSERT_EQ(ran.run.warnings.size(), 1U);
  EXPECT_TRUE(has(ran.run.warnings[0], "features, which the machine does not describe"));
}

}  // namespace
}  // namespace rq::test
