// What every command shares: JSON on request, names for jobs and nodes, and sizes for people.

#include <gtest/gtest.h>

#include <set>

#include "base/split.hpp"
#include "t/shell/transcript.hpp"

namespace rq::test {
namespace {

const std::string kCluster = "-L data/kubernetes/nodes.yaml --pods data/kubernetes/pods.yaml";

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, "\n")) {
    if (!line.empty()) lines.emplace_back(line);
  }
  return lines;
}

TEST(Json, EveryCommandAnswersWithOneObjectOnALine) {
  scratch_file("trace.csv", "submit,run,cores\n0,5,1\n");
  run_there(
      "resource-query -L data/queues/15-cpus.graphml -F jgf -e 'find names=node0' |"
      " head -1 >node0.json");
  const std::string job = " data/queues/5-workers.yaml";
  const std::vector<std::string> commands = {"update allocate jgf node0.json 1 0 60",
                                             "partial-cancel 1 jgf node0.json",
                                             "match allocate" + job,
                                             "explain" + job,
                                             "candidates" + job,
                                             "list",
                                             "info 2",
                                             "cancel 2",
                                             "multi-match satisfiability" + job,
                                             "submit" + job,
                                             "resize 3 6",
                                             "queue",
                                             "forecast",
                                             "advance --idle",
                                             "show",
                                             "find names=node0",
                                             "set-status node0 up",
                                             "get-status node0",
                                             "set-property node0 a=b",
                                             "get-property node0",
                                             "attach node0.json",
                                             "remove node2 true",
                                             "instance split 2",
                                             "fill" + job,
                                             "replay trace.csv",
                                             "compare trace.csv fcfs easy",
                                             "stat",
                                             "cat trace.csv",
                                             "help"};
  // The next test has those that need a cluster.
  std::set<std::string> tried = {"quit", "check", "drain", "pending", "add-nodes"};
  std::string plain;
  std::string each;
  for (const std::string& command : commands) {
    tried.insert(command.substr(0, command.find(' ')));
    plain += command + "\n";
    each += command + " --json\n";
  }
  for (const std::string& line : lines_of(transcript("", "help"))) {
    if (line.front() != '`') {
      EXPECT_TRUE(tried.contains(line.substr(0, line.find(' ')))) << line;
    }
  }
  const std::string program = "resource-query -L data/queues/15-cpus.graphml";
  for (const Outcome& outcome : {run_there(program + " --json", plain), run_there(program, each)}) {
    EXPECT_EQ(outcome.err.find("ERROR"), std::string::npos) << outcome.err;
    EXPECT_EQ(lines_of(outcome.out).size(), commands.size()) << outcome.out;
    const Outcome parsed =
        run_there("python3 -c 'import json, sys; [json.loads(line).keys() for line in sys.stdin]'",
                  outcome.out);
    EXPECT_EQ(parsed.err, "");
  }
}

TEST(Json, SoDoThoseForACluster) {
  EXPECT_FITS(
      transcript("-L data/kubernetes/nodes.yaml --pods data/kubernetes/pods.yaml --json",
                 "check data/kubernetes/pod.yaml; drain gpu-west-1; pending; add-nodes 1 --like "
                 "cpu-east-1"),
      R"({"name": "default/web", "kind": "Pod", "fits": true, "wanted": 1, "placed": 1, "warnings": []}
{"fits": false, "drains": [{"name": "gpu-west-1", "fits": false, "moved": 0, "pods": [{"id": 2, "pod": "shop/inference", "fate": "stranded", "reason": ... with the taint nvidia.com/gpu"}]}], "warnings": []}
{"pods": [], "warnings": []}
{"nodes": ["cpu-east-1-new-1"], "warnings": []}
)");
}

TEST(Json, AnErrorIsAnObjectToo) {
  EXPECT_EQ(run_there("resource-query --json", "cancel 7\n").out,
            "{\"error\": \"standard input:1: nonexistent job 7\"}\n");
}

TEST(Names, StandForJobsAndNodes) {
  EXPECT_FITS(transcript(kCluster,
                         "info shop/inference --nodes\ncancel shop/inference\n"
                         "info 2\ncancel shop/nothing\n"
                         "set-status cpu-east-1 down\nget-status cpu-east-1\n"),
              "INFO: 2, ALLOCATED, ... gpu-west-1\nINFO: 2, CANCELED, ...\n"
              "ERROR: ... no job has the id or name 'shop/nothing'\n... is down\n");
}

TEST(Names, OneThatSeveralHaveIsRefused) {
  EXPECT_FITS(transcript("", "set-status core0 down"), "ERROR: ... 'core0' ... path ...\n");
}

TEST(Sizes, ArePrintedForPeople) {
  EXPECT_FITS(transcript(kCluster, "stat"),
              "...\nINFO: Use of memory: 88 GiB of 664 GiB ...\n...\n");
}

TEST(Explain, HeedsTheMatchPolicy) {
  EXPECT_FITS(transcript(kCluster + " -P lonodex",
                         "fill data/kubernetes/pod.yaml; explain data/kubernetes/pod.yaml"),
              "...\n... does not fit ...\n...\n... nodes: 0 with room, ...\n");
}

TEST(RemovedNodes, AreGoneFromEveryAnswer) {
  write_job("node", entry("node", "1", slot("1", entry("core", "1"))));
  write_job("huge", entry("node", "99", slot("1", entry("core", "1"))));
  const std::string options = "-G data/kube-high-lod.graphml";
  const std::string removal = "m allocate node\nremove node28 true\n";
  // `candidates` rebuilds the machine, and prints nothing for this job.
  const std::string rebuilt = removal + "candidates huge; ";
  for (const char* const command :
       {"show", "find status=down", "explain node", "candidates node", "get-status node28",
        "get-status /kube0/rack0/node28", "remove 28 false", "instance list", "instance split 2",
        "submit node", "fill node"}) {
    EXPECT_EQ(transcript(options, removal + command), transcript(options, rebuilt + command))
        << command;
  }
}

}  // namespace
}  // namespace rq::test
