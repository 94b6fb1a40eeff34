// The queues as a user meets them. Every time here was worked out from the rules.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/split.hpp"
#include "t/support/program.hpp"

namespace rq::test {
namespace {

/// What happened to jobs, less their arrivals: "0: 1 started; 60: 1 completed; ".
std::string events_in(const Outcome& outcome) {
  std::string events;
  for (const std::string_view line : split(outcome.out, "\n")) {
    const std::size_t job = line.find(": job ");
    if (!line.starts_with("INFO: t=") || job == std::string::npos) continue;
    if (line.find("joined the queue") != std::string::npos) continue;
    events += fmt::format("{}: {}; ", line.substr(8, job - 8), line.substr(job + 6));
  }
  return events + outcome.err;
}

/// Runs the command that the script's opening comment gives.
std::string events_of_script(const std::string& name) {
  return events_in(run_shell("sed -n '/^#$/q; s/^# //p' data/queues/" + name + " | sh"));
}

/// On 3 nodes of 5 cores, unless the options say otherwise. W5, W10 and ELASTIC are jobspecs.
Outcome session(std::string commands, const std::string& queues = "",
                const std::string& options = "-P low -L data/queues/15-cpus.graphml") {
  for (const auto& [word, file] : {std::pair<std::string, std::string>{"W5", "5-workers"},
                                   {"W10", "10-workers"},
                                   {"ELASTIC", "elastic"}}) {
    for (std::size_t at = 0; (at = commands.find(word)) != std::string::npos;) {
      commands.replace(at, word.size(), "data/queues/" + file + ".yaml");
    }
  }
  const std::string file = queues.empty() ? "" : " --queues " + scratch_file("q.yaml", queues);
  return run_program(options + file, commands + "\n");
}

std::string with_policy(const std::string& policy) {
  return "queues: [{name: q, preempt: own-queue, policy: " + policy + "}]";
}

std::string jobspec(const std::string& name, const std::string& resources, int duration = 3600) {
  return scratch_file(name, fmt::format("version: 9999\nresources: {}\ntasks: [{{command: [a], "
                                        "slot: s, count: {{per_slot: 1}}}}]\n"
                                        "attributes: {{system: {{duration: {}}}}}\n",
                                        resources, duration));
}

std::string slots(const char* type, int count, int duration) {
  return jobspec(
      fmt::format("{}-{}-{}.yaml", type, count, duration),
      fmt::format("[{{type: slot, count: {}, label: s, with: [{{type: {}, count: 1}}]}}]", count,
                  type),
      duration);
}
std::string cores(int count, int duration) { return slots("core", count, duration); }
std::string nodes(int count, int duration) { return slots("node", count, duration); }

void expect_in(const std::string& text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    EXPECT_TRUE(text.find(part) != std::string::npos) << "no '" << part << "' in\n" << text;
  }
}

TEST(Scripts, TwoClustersRunWholeOneAfterTheOther) {
  EXPECT_EQ(events_of_script("two-clusters.rq"),
            "0: 1 started; 3600: 1 completed; 3600: 2 started; 7200: 2 completed; ");
}

TEST(Scripts, TheVictimLeavesEntirelyAndRunsAgain) {
  EXPECT_EQ(events_of_script("preemption.rq"),
            "0: 1 started; 100: 1 was evicted, and is back in the queue; 100: 2 started; "
            "400: 2 completed; 400: 1 started; 1400: 1 completed; ");
}

TEST(Scripts, AClusterGetsFiveMoreWorkersAtOnce) {
  EXPECT_EQ(events_of_script("grow.rq"),
            "0: 1 started; 0: 2 started; 0: 3 started with 5 of worker; "
            "60: 3 waits to grow to 10; 600: 1 completed; 600: 3 now has 10 of worker; "
            "660: 3 now has 5 of worker; 660: 4 started; 760: 4 completed; 1200: 2 completed; "
            "3600: 3 completed; ");
}

TEST(Scripts, WhatWasBorrowedIsReclaimed) {
  EXPECT_EQ(events_of_script("reclaim.rq"),
            "0: 1 started; 0: 2 started; 600: 2 was evicted, and is back in the queue; "
            "600: 3 started; 900: 3 completed; 900: 2 started; 3600: 1 completed; "
            "4500: 2 completed; ");
}

TEST(Scripts, RetriesRunOut) {
  EXPECT_EQ(events_of_script("retries.rq"),
            "0: 1 started; 200: 1 was evicted, and backs off until t=260; 200: 2 started; "
            "230: 2 completed; 260: 1 started; 400: 1 was evicted, and backs off until t=520; "
            "400: 3 started; 430: 3 completed; 520: 1 started; "
            "600: 1 was evicted, and failed: it has no retry left; 600: 4 started; "
            "630: 4 completed; ");
}

// Job 4 would hold up job 3 but not job 2, and job 5 nobody.
TEST(Policies, EachGivesItsOwnStarts) {
  const auto under = [](const char* policy, const std::vector<std::string>& jobspecs) {
    std::string commands;
    for (const std::string& file : jobspecs) commands += "submit " + file + ";";
    return events_in(session(commands + "advance --idle", with_policy(policy)));
  };
  const std::vector jobs = {nodes(2, 100), nodes(2, 100), nodes(3, 100), nodes(1, 250),
                            nodes(1, 50)};
  expect_in(under("fcfs", jobs),
            {"100: 2 started", "200: 3 started", "300: 4 started", "300: 5 started"});
  expect_in(under("easy", jobs),
            {" 0: 4 started", "100: 2 started", "200: 5 started", "250: 3 started"});
  expect_in(under("conservative", jobs),
            {" 0: 5 started", "100: 2 started", "200: 3 started", "300: 4 started"});
  const std::vector starving = {nodes(2, 100), nodes(3, 100), nodes(1, 900)};
  expect_in(under("best-effort", starving), {" 0: 3 started", "900: 2 started"});
  expect_in(under("easy", starving), {"100: 2 started", "200: 3 started"});
}

TEST(Policies, AnEvictedJobGoesBeforeLowerPrioritiesThatHaveReservations) {
  for (const char* policy : {"easy", "conservative"}) {
    expect_in(events_in(session(
                  "submit W10 --priority 1; submit W10; submit W10 --priority 2; advance --idle",
                  with_policy(policy))),
              {" 0: 3 started", "3600: 1 started", "7200: 2 started"});
  }
}

TEST(Policies, AJobBehindTheReservationsStillBackfills) {
  std::string commands;
  for (int i = 0; i < 110; ++i) commands += "submit " + nodes(2, 3600) + ";";
  commands += fmt::format("submit {}; submit {}; advance 100; queue --json 105", cores(5, 100),
                          cores(5, 100));
  const Outcome limited = session(commands, with_policy("conservative"));
  expect_in(limited.out, {"t=0: job 111 started", "t=100: job 112 started",
                          R"(374400, "reserved_start": null)"});
  expect_in(limited.err, {"only the first 100 jobs"});
  const Outcome all = session(commands, with_policy("conservative, reservations: all"));
  expect_in(all.out, {R"("reserved_start": 374400)"});
  EXPECT_EQ(all.err, "");
}

TEST(Preemption, NobodyIsEvictedUnlessTheNewcomerThenFits) {
  EXPECT_EQ(events_in(session("submit W10 --priority 5; submit W5; submit W10 --priority 3")),
            "0: 1 started; 0: 2 started; ");
}

TEST(Queue, SaysWhenAndWhy) {
  const std::string commands =
      "submit W10 --runtime 100; submit W10; submit W5; queue; queue --json 2";
  expect_in(session(commands).out, {"WAITING  0       ~100", "behind job 2",
                                    R"("expected_start": 100, "reserved_start": null)"});
  expect_in(session(commands, with_policy("easy")).out,
            {"; reserved from 3600", R"("expected_start": 100, "reserved_start": 3600)"});
  expect_in(session("submit W5; submit W5; queue", "queues: [{name: a, quota: {core: 7}}]").out,
            {"~3600", "quota: it takes 5 of core, and queue 'a' has 2 left of 7"});
}

TEST(Queue, ColumnsLineUpByCharacters) {
  expect_in(session("submit W5; queue", "queues: [{name: \u00e9quipe}]").out,
            {"ID  QUEUE   PRIORITY", "1   \u00e9quipe  0 "});
}

TEST(Submit, WhatCanNeverRunIsRefusedWithTheReason) {
  const std::string queues =
      "queues: [{name: a, quota: {core: 7}}, {name: b, nodes: {hostlist: [node0]}}]";
  const std::pair<const char*, const char*> kCases[] = {
      {"submit W10", "can never run in the queue 'a': quota: it takes 10 of core"},
      {"set-status /cluster0 down; submit W10", "queue 'a' may hold 7"},
      {"submit W10 --queue b", "counting the nodes that it may use"},
      {"submit data/queues/100-workers.yaml --queue b", "needs 100 slots"},
      {"submit W5 --queue c", "unknown queue 'c'"},
      {"submit W5 --priority high", "'high' is not an integer"},
      {"submit W5 --runtime 0", "at least a second"},
      {"advance 99999d", "hundred years"}};
  for (const auto& [commands, cause] : kCases) {
    const Outcome outcome = session(commands, queues);
    EXPECT_EQ(outcome.out, "");
    expect_in(outcome.err, {cause});
  }
}

TEST(Submit, ABadQueueFileStopsTheProgram) {
  const Outcome outcome = session("submit W5", "queues:\n- name: a\n  policy: esay");
  EXPECT_EQ(outcome.status, 1);
  expect_in(outcome.err, {"q.yaml:3:", "'easy'"});
}

TEST(Submit, AJobIsStoppedAtItsDuration) {
  EXPECT_EQ(events_in(session("submit W5 --runtime 2h; advance --idle")),
            "0: 1 started; 3600: 1 was stopped at the end of its duration; ");
}

TEST(Resize, KeepsToTheRangeAndTheQuota) {
  const Outcome outcome = session(
      "submit ELASTIC\nresize 1 4\nresize 1 16\nresize 1 13\nresize 1 -6\nsubmit W5\nresize 1 +2\n"
      "resize 2 3\ncancel 2\nresize 2 6",
      "queues: [{name: a, quota: {core: 12}}]");
  const std::string events =
      "0: 1 started with 12 of worker; 0: 1 now has 6 of worker; 0: 2 started; "
      "0: 1 waits to grow to 8; 0: 2 was canceled; 0: 1 now has 8 of worker; ";
  expect_in(events_in(outcome), {events, "to 4: its quorum is 5", "to 16: its jobspec allows 5-15",
                                 "to 13: quota", "to 3: its quorum is 5", "job 2 has ended"});
}

TEST(Resize, PartsOfPoolsAreAddedAndGivenBack) {
  const std::string workers = jobspec("m.yaml",
                                      "[{type: slot, count: 1, label: s, with: [{type: core, "
                                      "count: 1}, {type: memory, count: 20}]}]");
  expect_in(
      events_in(session(fmt::format("submit {0}; resize 1 3; submit {0}; resize 1 2", workers),
                        "queues: [{name: a, quota: {memory: 60}}]", "-L data/small.jgf.json")),
      {"0: 1 now has 3 of s; 0: 1 now has 2 of s; 0: 2 started; "});
}

TEST(Interplay, MatchAndCancelWorkAtTheClocksTime) {
  const Outcome outcome = session(
      "advance 50; match allocate W10; match allocate_orelse_reserve W10; submit W10 --priority 9\n"
      "advance 10; cancel 2; advance --idle; list");
  expect_in(outcome.out,
            {"SCHEDULED AT=3650", "1, COMPLETED, 50,", "2, CANCELED", "3, COMPLETED, 3650,"});
  EXPECT_EQ(events_in(outcome), "3650: 1 completed; 3650: 3 started; 7250: 3 completed; ");
}

TEST(Interplay, MatchAndFillLeaveAReservationAlone) {
  const Outcome outcome = session(
      fmt::format("submit W10; submit {}; advance 1; fill W5; fill {}; explain W5; advance --idle",
                  cores(15, 10), cores(1, 10)),
      with_policy("easy"));
  expect_in(outcome.out,
            {"Placed 0 jobs", "Placed 5 jobs", "t=3600: job 2 started", "fits from time 3610"});
}

TEST(Interplay, ExplainNamesTheJobWhoseGrowthIsInTheWay) {
  const std::string commands =
      fmt::format("submit {}; submit W5; resize 2 15; explain W5", cores(5, 10));
  expect_in(session(commands, with_policy("easy")).out, {"in the way: job 2\n"});
}

TEST(Interplay, AGangThatLosesANodeLeavesEntirely) {
  const std::string commands =
      "submit W10; advance 10; remove /cluster0/node1 true; advance --idle";
  EXPECT_EQ(events_in(session(commands)),
            "0: 1 started; 10: 1 was evicted, and is back in the queue; 10: 1 started; "
            "3610: 1 completed; ");
  expect_in(session("submit W10; partial-cancel 1 rv1exec data/small.r.json").err, {"stays whole"});
}

TEST(Interplay, AReservationMovesWhenItsNodeGoes) {
  for (const char* change : {"remove /cluster0/node0 true", "set-status /cluster0/node0 down"}) {
    const std::string commands =
        fmt::format("submit {0}; submit {1}; submit {0}; {2}; advance --idle", nodes(1, 100),
                    nodes(2, 3600), change);
    const Outcome outcome =
        session(commands, "queues: [{name: q, policy: easy, retry: {limit: 0}}]");
    expect_in(events_in(outcome), {"3600: 3 started"});
    EXPECT_EQ(outcome.err, "");
  }
}

TEST(Interplay, AJobStartsWhenResourcesAppear) {
  expect_in(events_in(session(
                "set-status /cluster0 down; submit W5; advance 7; set-status /cluster0 up")),
            {"7: 1 started"});
  expect_in(events_in(session("instance split 1; submit W5; advance 8; instance destroy part0")),
            {"8: 2 started"});
  const std::string four = cores(4, 100);
  expect_in(
      events_in(session(fmt::format("remove /small0/node1 true; submit {0}; submit {0}; advance 9\n"
                                    "attach data/small.jgf.json",
                                    four),
                        "", "-L data/small.jgf.json")),
      {"9: 2 started"});
}

TEST(Interplay, InstancesShareTheClock) {
  const Outcome outcome = session(
      "advance 5; instance split 1; instance use part0; match allocate W5; advance --idle; list\n"
      "submit W5");
  expect_in(outcome.out, {"t=3605: 0 running", "1, COMPLETED, 5,"});
  expect_in(outcome.err, {"the queues belong to the first instance"});
}

TEST(Explain, SaysWhatTheQueueWouldDo) {
  const std::string queues = "queues: [{name: q, preempt: own-queue, quota: {core: 5}}]";
  const auto verdict = [&](const std::string& commands) {
    const std::string out = session(commands, queues).out;
    const std::size_t start = out.find(".yaml: ") + 7;
    return out.substr(start, out.find('\n', out.find("the queue '", start)) - start);
  };
  EXPECT_EQ(verdict("explain W5"), "fits now\n  the queue 'q' starts it");
  EXPECT_TRUE(verdict("explain W10").starts_with("would be refused\n  the queue 'q' refuses it"));
  EXPECT_TRUE(verdict("submit W5; explain W5")
                  .starts_with("fits from time 3600\n  the queue 'q' has it wait: quota"));
  EXPECT_EQ(verdict("submit W5; explain W5 --priority 1"),
            "fits now\n  the queue 'q' starts it, and evicts 1 (data/queues/5-workers.yaml)");
}

TEST(Quotas, AJobBeyondThemIsRefusedWhileNodesAreDown) {
  const Outcome outcome =
      session("set-status node0 down; set-status node1 down\nsubmit W10\nsubmit W5",
              "queues: [{name: q, quota: {core: 5}}]");
  EXPECT_TRUE(events_in(outcome).starts_with("0: 1 started; ERROR: ")) << events_in(outcome);
}

}  // namespace
}  // namespace rq::test
