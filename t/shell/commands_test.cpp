#include <fmt/core.h>
#include <gtest/gtest.h>

#include "t/shell/transcript.hpp"

namespace rq::test {
namespace {

/// Writes the machine "four", 4 nodes of 2 cores, and the jobspecs that the tests try on it.
void write_four_nodes() {
  write_job("core", entry("node", "1", slot("1", entry("core", "1"))));
  write_job("pair", entry("node", "1", slot("1", entry("core", "2"))));
  write_job("node", slot("1", entry("node", "1")));
  write_job("all", entry("node", "4", slot("1", entry("core", "2"))), "duration: 50");
  write_job("huge", entry("node", "1", slot("1", entry("core", "3"))));
  scratch_file("four", recipe_of({{"cluster", "node", 4}, {"node", "core", 2}}));
}

/// The options that load it.
std::string four_nodes() {
  write_four_nodes();
  return "-L four -P low";
}

std::string on_four(std::string_view commands) { return answers(four_nodes(), commands); }

/// A JGF of the cluster with one more node, which has one core.
std::string new_node(std::string_view last_edge_target) {
  return R"({"graph": {"nodes": [
    {"id": "0", "metadata": {"type": "cluster", "paths": {"containment": "/cluster0"}}},
    {"id": "50", "metadata": {"type": "node", "id": 9, "rank": 9,
                              "paths": {"containment": "/cluster0/node9"}}},
    {"id": "51", "metadata": {"type": "core", "id": 99, "rank": 9,
                              "paths": {"containment": "/cluster0/node9/core99"}}}],
    "edges": [{"source": "0", "target": "50"}, {"source": "50", "target": ")" +
         std::string(last_edge_target) + "\"}]}}";
}

TEST(Commands, EachOperationOfMatch) {
  EXPECT_FITS(on_four("match allocate core\nm allocate all\nm allocate_orelse_reserve all\n"
                      "m without_allocating pair\nm without_allocating_future all\n"
                      "m satisfiability all\nm satisfiability huge\n"
                      "m allocate_with_satisfiability all\nm allocate_with_satisfiability huge\n"
                      "multi-match allocate core huge core\nm alocate core\nlist\ninfo 3\ni 2"),
              "core0 #1\nnone #2\ncore0 ... core7 #3 RESERVED at 100\n"
              "core2 core3 #4 MATCHED\ncore0 ... core7 #4 MATCHED at 150\n"
              "Satisfiable\nUnsatisfiable\nnone #4\nnone Unsatisfiable #5\ncore1 #6\nnone #7\n"
              "ERROR: unknown operation 'alocate'; did you mean 'allocate'? ...\n"
              "INFO: 1, ALLOCATED, 0, core, 0. ...\nINFO: 3, RESERVED, 100, all, 0. ...\n"
              "INFO: 6, ALLOCATED, 0, core, 0. ...\nINFO: 3, RESERVED, 100, all, 0. ...\n"
              "ERROR: nonexistent job 2\n");
}

TEST(Commands, CancelFreesWhatAJobHolds) {
  EXPECT_FITS(
      on_four("M allocate core core\ncancel 1 stats\nc 1\nc x\nc 2 fast\nl\nm allocate core"),
      "core0 #1\ncore1 #2\nCANCEL PREORDER COUNT=\"3\" CANCEL POSTORDER COUNT=\"3\"\n"
      "ERROR: nonexistent job 1\nERROR: no job has the id or name 'x'\n"
      "ERROR: unexpected argument 'fast'; usage: cancel ID [stats]\n"
      "INFO: 1, CANCELED ...\nINFO: 2, ALLOCATED ...\ncore0 #3\n");
}

TEST(Commands, SlipsGetALineEachAndUseNoJobId) {
  EXPECT_EQ(on_four("mtach allocate core\ncat none\ncat\nm allocate .\nm allocate 'core\nxyzzy\n"
                    "show --all\nm allocate core\nquit\nm allocate core"),
            "ERROR: unknown command 'mtach'; did you mean 'match'?\n"
            "ERROR: none: cannot open: No such file or directory\n"
            "ERROR: too few arguments; usage: cat FILE\nERROR: .: is a directory, not a file\n"
            "ERROR: the quote ' is not closed\n"
            "ERROR: unknown command 'xyzzy'; `help` lists them\n"
            "ERROR: unknown option '--all'; usage: show [PATH]\ncore0 #1\n");
}

TEST(Commands, HabitsFromOtherPromptsWork) {
  EXPECT_EQ(transcript("", "fill --help\n? fill\nexit\nshow"),
            transcript("", "help fill\nhelp fill"));
  EXPECT_FITS(on_four("match core"), "ERROR: unknown operation 'core' (valid: allocate, ...\n");
}

TEST(Commands, StatusAndPropertiesSteerMatches) {
  write_job("fast", slot("1", entry("core", "1")), "constraints: {properties: [fast]}");
  EXPECT_FITS(
      on_four("set-status /cluster0/node0 down; get-status /cluster0/node0; m allocate core\n"
              "t /cluster0/node0/ up; e /cluster0/node0; m allocate fast\n"
              "set-property /cluster0/node3 fast=1; get-property /cluster0/node3; m allocate fast\n"
              "g /cluster0/node2\nt /cluster0/node7 up\nt /cluster0 off\np /cluster0 fast"),
      "/cluster0/node0 is down\ncore2 #1\n/cluster0/node0 is up\nnone #2\nfast=1\ncore6 #3\n"
      "No properties were found for /cluster0/node2 ...\n"
      "Could not find path /cluster0/node7 in resource graph.\n"
      "ERROR: unknown status 'off' (valid: up, down)\nIncorrect input format. \n...\n");
}

TEST(Commands, ANameWithASlashIsFoundByItsPath) {
  scratch_file("slashed", recipe_of({{"cluster", "a/b", 2}, {"a/b", "core", 2}}));
  EXPECT_EQ(answers("-L slashed",
                    "t /cluster0/a/b1/core2 down; e /cluster0/a/b1/core2; e /cluster0/a/b1"),
            "/cluster0/a/b1/core2 is down\n/cluster0/a/b1 is up\n");
}

TEST(Commands, ASlipInTheAllowlistIsPointedOut) {
  EXPECT_EQ(transcript(four_nodes() + " -W node,cores,gpu"),
            "WARNING: four: --load-allowlist: the machine has no 'cores'; did you mean 'core'?\n");
}

TEST(Commands, FindKnowsEachCriterion) {
  const std::pair<std::string, std::string> cases[] = {
      {"status=down", "core6 core7 node3 cluster0"},
      {"sched-now=allocated", "core0 node0 cluster0"},
      {"sched-now=free and names=core[0-1]", "core1 node0 cluster0"},
      {"sched-future=reserved and names=core3", "core3 node1 cluster0"},
      {"property=a=1 or (names=node2 sched-future=free)", "node1 node2 cluster0"},
      {"names=node0 or names=node3 and status=down", "node3 cluster0"},
      {"jobid-alloc=1 or jobid-reserved=1", "core0 node0 cluster0"},
      {"jobid-span=1 and jobid-tag=1 and agfilter=true", "node0 cluster0"},
  };
  std::string commands =
      "m allocate core; m allocate_orelse_reserve all; t /cluster0/node3 down; p /cluster0/node1 "
      "a=1\nfind status=up)\nf stats=up\n";
  std::string expected =
      "...\nERROR: a ')' has no '(' before it\nERROR: ... did you mean 'status'? ...\n";
  for (const auto& [expression, found] : cases) {
    commands += "find " + expression + "\n";
    expected += found + " found\n";
  }
  EXPECT_FITS(on_four(commands), expected);
}

TEST(Commands, APlacementInAnyJsonFormatCanBeBookedAndReleased) {
  const std::pair<std::string, std::string> formats[] = {{"jgf", "jgf"},
                                                         {"jgf_shorthand", "jgf_shorthand"},
                                                         {"rv1", "jgf"},
                                                         {"rv1_shorthand", "jgf_shorthand"},
                                                         {"rv1_nosched", "rv1exec"},
                                                         {"rlite", "rv1exec"}};
  for (const auto& [format, reader] : formats) {
    SCOPED_TRACE(format);
    run_there("resource-query " + four_nodes() + " -F " + format + " | grep -v ^INFO >placed",
              "m allocate core");
    EXPECT_FITS(
        on_four(fmt::format("update allocate {0} placed 7 0 10\nu reserve {0} placed 8 5 10\n"
                            "u reserve {0} placed 8 10 10\npartial-cancel 7 {0} placed\nl",
                            reader)),
        "core0 #7\nnone #8\nERROR: placed: another job holds some of it then\n"
        "core0 #8 RESERVED at 10\nINFO: 7, CANCELED ...\nINFO: 8, RESERVED ...\n");
  }
}

TEST(Commands, PartialCancelIsAllOrNothing) {
  const auto ranks = [](const std::string& ids) {
    return R"([{"rank": ")" + ids + R"(", "children": {"core": "0"}}])";
  };
  scratch_file("r1", ranks("1"));
  scratch_file("r01", ranks("0-1"));
  EXPECT_FITS(on_four("m allocate all\npc 1 rv1exec r1\npc 1 rv1exec r01\nM allocate pair pair"),
              "... #1\nERROR: job 1 has no rank 1\ncore2 core3 #2\nnone #3\n");
}

TEST(Commands, UpdateFindsNodesThatAreOnlyInAnotherSubsystem) {
  scratch_file("grid", R"({"graph": {"nodes": [
    {"id": "0", "metadata": {"type": "pdu", "paths": {"power": "/pdu0"}}},
    {"id": "1", "metadata": {"type": "node", "id": 0, "rank": 0, "paths": {"power": "/pdu0/node0"}}},
    {"id": "2", "metadata": {"type": "core", "id": 0, "paths": {"power": "/pdu0/node0/core0"}}},
    {"id": "3", "metadata": {"type": "core", "id": 1, "paths": {"power": "/pdu0/node0/core1"}}}],
    "edges": [{"source": "0", "target": "1", "metadata": {"subsystem": "power"}},
              {"source": "1", "target": "2", "metadata": {"subsystem": "power"}},
              {"source": "1", "target": "3", "metadata": {"subsystem": "power"}}]}})");
  scratch_file("r", R"([{"rank": "0", "children": {"core": "0"}}])");
  write_four_nodes();
  EXPECT_EQ(answers("-L grid -S PA -P low", "u allocate rv1exec r 1 0 100\nM allocate core core"),
            "core0 #1\ncore1 #2\nnone #3\n");
}

TEST(Commands, TheGraphGrowsAndShrinksUnderJobs) {
  scratch_file("good", new_node("51"));
  scratch_file("bad", new_node("52"));
  EXPECT_FITS(
      on_four("m allocate all\nattach bad\nfind names=node9\nj good\nm allocate core\n"
              "remove 2,8 false\nremove /cluster0 true\nremove 0-1 false\n"
              "remove /cluster0/node9 true\nfind jobid-alloc=1\nc 1\nfill core"),
      "... #1\nERROR: bad:7: ... 52 ...\n...\nfound\ncore99 #2\nERROR: the graph has no rank 8\n"
      "ERROR: the root /cluster0 cannot be removed\n"
      "WARNING: job 2 has lost all its resources, and is canceled\n"
      "core4 core5 node2 core6 core7 node3 cluster0 found\nINFO: Placed 4 jobs; ...\n");
}

TEST(Commands, AttachMayNotGiveTwoJobsOneVertex) {
  const std::string all_but_the_end = R"({"graph": {"nodes": [
    {"id": "0", "metadata": {"type": "cluster", "id": 0}},
    {"id": "1", "metadata": {"type": "node", "id": 0}},
    {"id": "2", "metadata": {"type": "node", "id": 1}},
    {"id": "3", "metadata": {"type": "core", "id": 0}},
    {"id": "4", "metadata": {"type": "core", "id": 1}}],
    "edges": [{"source": "0", "target": "1"}, {"source": "0", "target": "2"},
              {"source": "1", "target": "3"}, {"source": "2", "target": "4"})";
  scratch_file("apart", all_but_the_end + "]}}");
  scratch_file("joined", all_but_the_end + R"(, {"source": "2", "target": "3"}]}})");
  write_four_nodes();
  EXPECT_EQ(answers("-L apart -P low",
                    "m allocate node\nm allocate node\nattach joined\nc 2\nm allocate node"),
            "node0 #1\nnode1 #2\n"
            "ERROR: with the new edges, job 2 and another would hold the same resource\n"
            "node1 #3\n");
}

TEST(Commands, ShowFoldsEqualSiblings) {
  EXPECT_EQ(on_four("m allocate node\nm allocate core\nshow\nshow /cluster0/node1/\nshow /node1"),
            "node0 #1\ncore2 #2\n"
            "cluster0         core 1 used, 5 free, 2 closed\n"
            "├─ node0         exclusive; core 0 used, 0 free, 2 closed\n"
            "│  └─ core[0-1]  0 used, 0 free, 2 closed\n"
            "├─ node1         core 1 used, 1 free\n"
            "│  └─ core[2-3]  1 used, 1 free\n"
            "└─ node[2-3]     each: core 0 used, 2 free\n"
            "   └─ core[4-5]  0 used, 2 free\n"
            "node1         core 1 used, 1 free\n"
            "└─ core[2-3]  1 used, 1 free\n"
            "ERROR: no resource has the path /node1\n");
}

TEST(Commands, FillTakesJobspecsInTurn) {
  write_job("nothing", entry("node", "1"));
  EXPECT_FITS(on_four("fill core none\nfill --to 101 core\nfill nothing\nlist\n"
                      "fill --to=50 core pair\nfill huge pair core\nfill core"),
              "ERROR: none: cannot open ...\nERROR: --to takes a percentage ...\n"
              "ERROR: nothing: it books nothing, so it would never fill the machine\n...\n"
              "INFO: Placed 3 jobs; the load is 50.0%\nINFO: Placed 3 jobs; the load is 100.0%\n"
              "INFO: Placed 0 jobs; the load is 100.0%\n");
  EXPECT_EQ(on_four("fill --to 50% node"), "INFO: Placed 2 jobs; the load is 50.0%\n");
}

TEST(Commands, TheExampleClusterTakes116PodsAtEachLevelOfDetail) {
  for (const std::string level : {"high", "medium", "low"}) {
    const std::string pod = level == "high" ? "pod" : "pod-" + level + "-lod";
    EXPECT_EQ(transcript("-G data/kube-" + level + "-lod.graphml", "fill data/" + pod + ".yaml"),
              "INFO: Placed 116 jobs; the load is 100.0%\n");
  }
}

TEST(Commands, StatCountsMatchesByOutcomeAndLoad) {
  const std::string text = on_four("fill core\nstat\ns --json\nstat reset\nstat");
  EXPECT_FITS(text,
              "...\nINFO: Num. of Jobs Matched: 8\nINFO: Min. Match Time: ...\n"
              "INFO: Max. Match Time: ...\nINFO: Avg. Match Time: ...\n"
              "INFO: Median Match Time: ...\nINFO: 99th Percentile Match Time: ...\n"
              "INFO: Failed Matches: 1, ...\nINFO: Matches at 0-30% Load: 3, ...\n"
              "INFO: Matches at 30-60% Load: 2, ...\nINFO: Matches at 60-80% Load: 2, ...\n"
              "INFO: Matches at 80-100% Load: 1, ...\nINFO: Use of core: 8 of 8 (100.0%)\n"
              "INFO: Use of node: 0 of 4 (0.0%)\nINFO: Peak Memory: ... MiB\n"
              R"({"matched": {"count": 8, ... "failed": {"count": 1, ... )"
              R"("use": {"core": {"used": 8, "total": 8, ... "peak_memory_bytes": ... })"
              "\nINFO: Num. of Jobs Matched: 0\nINFO: Min. Match Time: 0\n...\n");
  const auto time = [&](const std::string& name) {
    return std::stod(text.substr(text.find(':', text.find(name + ". Match")) + 1));
  };
  EXPECT_GT(time("Min"), 0);
  EXPECT_LE(time("Min"), time("Avg"));
  EXPECT_LE(time("Avg"), time("Max"));
}

TEST(Commands, AJobspecThatIsEditedIsReadAgain) {
  write_four_nodes();
  EXPECT_EQ(run_there("cp core j; mkfifo answered\n"
                      "{ echo 'm allocate j'; read _ <answered; cp pair j; echo 'm allocate j'; } |"
                      "resource-query -L four | { read first; echo >answered; grep -c ':x]'; }")
                .out,
            "2\n");
}

TEST(Commands, AJobspecThatIsEditedWhileAScriptWaitsIsReadAgain) {
  write_four_nodes();
  for (const std::string waits :
       {"cat pipe", "m satisfiability pipe",
        "instance create a node; instance use a; m satisfiability pipe; instance use /"}) {
    EXPECT_EQ(run_there("cp core j; rm -f pipe; mkfifo pipe\n"
                        "{ cp pair j; cat core; } >pipe &\n"
                        "resource-query -L four -e 'm satisfiability j; " +
                        waits + "; m allocate j' | grep -c ':x]'")
                  .out,
              "2\n")
        << waits;
  }
}

TEST(Instances, HaveTheirOwnPolicyAndJobsAndNest) {
  write_job("half", slot("2", entry("node", "1")));
  EXPECT_EQ(
      on_four("instance create a half -P high\ninstance create a node\ninstance create b all\n"
              "c 1\nt /cluster0/node1 down\nm allocate core\n"
              "instance use a\nm allocate core\ninstance create b node\ninstance use b\n"
              "fill core\ninstance list\ninstance use ../c\ninstance destroy /a\n"
              "instance list\ninstance destroy /\nm allocate core"),
      "INFO: /a: policy high, 2 nodes, 0 jobs, load 0.0%\n"
      "ERROR: the instance 'a' exists already\n"
      "ERROR: all: does not fit: needs 4 nodes with 2 cores; the machine has 2 free\n"
      "ERROR: job 1 is the instance 'a'; use `instance destroy a`\n"
      "ERROR: the instance 'a' has resources at /cluster0/node1; destroy it first\n"
      "core4 #2\ncore3 #1\nINFO: /a/b: policy high, 1 node, 0 jobs, load 0.0%\n"
      "INFO: Placed 2 jobs; the load is 100.0%\n"
      "INFO: /: policy low, 4 nodes, 2 jobs, load 12.5%\n"
      "INFO: /a: policy high, 2 nodes, 2 jobs, load 25.0%\n"
      "INFO: /a/b (in use): policy high, 1 node, 2 jobs, load 100.0%\n"
      "ERROR: there is no instance 'c' at /a; see `instance list`\n"
      "INFO: / (in use): policy low, 4 nodes, 1 job, load 12.5%\n"
      "ERROR: the first instance cannot be destroyed\ncore0 #3\n");
}

TEST(Instances, DrawOnlyWhatTheyWereGiven) {
  write_job("fed",
            slot("1", entry("node", "1", entry("core", "16") + "," + entry("power", "500"))));
  write_job("draw",
            entry("node", "1", slot("1", entry("core", "1") + "," + entry("power", "200"))));
  EXPECT_FITS(transcript("-G data/power-and-bandwidth.graphml -S C+PA",
                         "instance create a fed; instance split 1; instance use a; fill draw"),
              "...\nWARNING: a split hands over no pools ...\nINFO: Placed 2 jobs; ...\n");
}

TEST(Instances, AreFilledOnThreads) {
  EXPECT_FITS(transcript("-G data/kube-high-lod.graphml",
                         "fill --parallel data/pod.yaml\ninstance split 30\ninstance split 4\n"
                         "fill --parallel --to 50 data/pod.yaml\nfill --parallel data/pod.yaml\n"
                         "stat\nfill data/pod.yaml"),
              "ERROR: ... there are none; see `instance split`\n"
              "ERROR: ... cannot make 30 instances of 29 idle nodes\n"
              "INFO: /part0: policy first, 7 nodes, ...\n...\n"
              "INFO: /part3: policy first, 8 nodes, ...\n"
              "INFO: part0: Placed 14 jobs; the load is 50.0%\n...\n"
              "INFO: Placed 58 jobs in 4 instances\n...\n"
              "INFO: part3: Placed 16 jobs; the load is 100.0%\n"
              "INFO: Placed 58 jobs in 4 instances\nINFO: Num. of Jobs Matched: 116\n...\n"
              "INFO: Placed 0 jobs; the load is 100.0%\n");
}

TEST(Source, RunsAScriptAndNamesTheLineThatFails) {
  const std::string inner = scratch_file("inner.txt", "\r\ncancel 1; cancel 9\r\nlist\r\n");
  const std::string outer =
      scratch_file("outer.txt", "match allocate data/pod.yaml\nsource " + inner);
  const Outcome outcome =
      run_program("-L data/kube-high-lod.graphml", "source " + outer + "\ninfo 1\n");
  EXPECT_EQ(outcome.err,
            "ERROR: standard input:1: " + outer + ":2: " + inner + ":2: nonexistent job 9\n");
  EXPECT_EQ(occurrences(outcome.out, "CANCELED"), 1);
}

TEST(Source, RefusesAScriptThatRunsItself) {
  const std::string path = scratch_file("loop.txt", "source " + scratch_path("loop.txt"));
  const Outcome outcome = run_program("", "source " + path + "\nsource data/script.txt\n");
  EXPECT_EQ(occurrences(outcome.err, "only 8 deep"), 1);
  EXPECT_NE(outcome.out.find("tiny0"), std::string::npos);
}

}  // namespace
}  // namespace rq::test
