// `check`, `drain`, `pending`, `add-nodes` and whole dumps.
#include <filesystem>

#include "t/kubernetes/session.hpp"

namespace rq::test {
namespace {

int status_after(Text script, Text dump, Text input = "") {
  return run_program("-L '" + scratch_file("dump", three_nodes() + dump) + "' -e '" + script + "'",
                     input)
      .status;
}

std::string owned(Text name, Text app, Text host, Text spec) {
  return app_pod(app, spec + ", nodeName: " + host,
                 "name: " + name + ", ownerReferences: [{kind: ReplicaSet, name: r}]");
}

std::string budget_of(Text app, Text rest) {
  return object("policy/v1", "PodDisruptionBudget", "name: b",
                "spec: {selector: {matchLabels: {app: " + app + "}}" + rest);
}

TEST(Check, BooksTheWorkloadsTogetherAndTakesThemBack) {
  const std::string chart = deployment("first", 3, cpus("3")) + deployment("big", 50, cpus("1")) +
                            deployment("none", 0, cpus("1"));
  const std::string lines =
      "default/first: 3 of 3 pods default/big: 3 of 50 pods; 47 lack cpu default/none: 0 of 0 pods";
  EXPECT_EQ(on_three("", "check a; check a", {chart}), lines + ' ' + lines);
  EXPECT_EQ(
      on_three("", "check --json a", {deployment("big", 50, cpus("4"))}),
      R"({"name": "default/big", "kind": "Deployment", "fits": false, "wanted": 50, "placed": 3, "warnings": ["47 lack cpu"]})");
  expect_has(checked(job("parallelism: 6, " + of_pods("cpu: 4"))),
             "3 of 6 pods; 3 lack cpu, so it would run in waves");
  expect_has(checked(ray_cluster(ray_groups(workers("w", "minReplicas: 4", "cpu: 4")))),
             "0 of 5 pods; needs 4 pods of 'w'; there is room for 3");
}

TEST(Check, GivesTheRunItsExitStatus) {
  const std::string unknown = pod(mounting("c") + cpus("1"));
  EXPECT_EQ(status_after("check -", "", pod(cpus("1"))), 0);
  EXPECT_EQ(status_after("check -", "", pod(cpus("5"))), 2);
  EXPECT_EQ(status_after("check -", "", unknown), 3);
  EXPECT_EQ(status_after("check -", "", unknown + pod(cpus("5"))), 2);
  EXPECT_EQ(status_after("check -; stat", "", pod(cpus("5"))), 0);
  EXPECT_EQ(status_after("check -", "", ""), 1);
  const std::string piped = "-L '" + scratch_file("dump", three_nodes()) + "'";
  EXPECT_EQ(
      run_program(piped, "check " + scratch_file("large", pod(cpus("5"))) + "\nquit\n").status, 2);
  EXPECT_EQ(run_program(piped, "check absent.yaml\n").status, 1);
}

TEST(Check, TakesAFolderWhoseFilesDeclareThingsForEachOther) {
  std::filesystem::create_directories(scratch_path("chart/below"));
  scratch_file("chart/a.yaml", deployment("d", 9, cpus("1")));
  scratch_file("chart/below/quota.yml",
               object("v1", "ResourceQuota", "name: q", "spec: {hard: {pods: 2}}"));
  scratch_file("chart/values.yaml", "replicas: 9\n");
  scratch_file("chart/notes.txt", "[");
  const std::string output = on_three("", "check chart", {});
  expect_has(output, "default/d: 2 of 9 pods");
  expect_has(output, "chart/values.yaml: skipped");
}

TEST(Drain, SaysWhereEachPodWouldGo) {
  const std::string pods = owned("big", "x", "a1", cpus("3")) +
                           owned("pinned", "x", "a1", "nodeSelector: {host: a1}, " + cpus("100m")) +
                           pod(cpus("100m") + ", nodeName: a1",
                               "name: logs, ownerReferences: [{kind: DaemonSet, name: logs}]") +
                           owned("filler", "x", "a2", cpus("2"));
  const std::string answer =
      "a1: 1 of 2 pods move; 1 stranded   default/big: to b1   default/pinned: stranded; 2 without "
      "the "
      "label host=a1, 1 being drained   default/logs: stays; it belongs to its node";
  EXPECT_EQ(on_three(pods, "drain a1; drain a1", {}), answer + ' ' + answer);
  EXPECT_EQ(on_three(pods, "drain --each", {}),
            "a1: 1 of 2 pods move; 1 stranded   default/pinned: stranded a2: 1 of 1 pod move b1: 0 "
            "of 0 pods move");
  expect_has(on_three(pods, "drain --each zone", {}), "a: 1 of 3 pods move; 2 stranded");
  EXPECT_EQ(status_after("drain a1", pods), 2);
  EXPECT_EQ(status_after("drain a2 b1", pods), 2);
  EXPECT_EQ(status_after("drain a2", pods), 0);
  EXPECT_EQ(status_after("drain a1", owned("p", "x", "a1", mounting("c") + cpus("1"))), 3);
  EXPECT_EQ(status_after("drain absent", pods), 1);
}

TEST(Drain, HeedsTheRulesAmongThePodsThatMove) {
  const std::string spec = apart("x", "host") + cpus("1");
  const std::string pods = owned("p", "x", "a1", spec) + owned("q", "x", "a2", spec);
  expect_has(on_three(pods, "drain a1", {}), "default/p: to b1");
  expect_has(on_three(pods, "drain a1 a2", {}), "1 of 2 pods move; 1 stranded");
  // A pod does not repel the one that takes its place.
  expect_has(
      on_three(owned("p", "x", "a1", "nodeSelector: {zone: a}, " + apart("x", "zone") + cpus("1")),
               "drain a1", {}),
      "default/p: to a2");
  // Of a job, only the pods on that node move.
  expect_has(on_three("", "match allocate a; drain a1", {deployment("x", 3, spec)}),
             "a1: 0 of 1 pod move; 1 stranded");
}

TEST(Drain, ABudgetRecoversAsPodsMoveAndNotIfTheyAreStranded) {
  const auto two = [](Text spec) {
    return owned("p", "x", "a1", spec) + owned("q", "x", "a1", spec);
  };
  expect_has(on_three(two(cpus("1")) + budget_of("x", ", maxUnavailable: 1}"), "drain a1", {}),
             "2 of 2 pods move");
  expect_has(on_three(two(cpus("1")) + budget_of("x", ", minAvailable: 100%}"), "drain a1", {}),
             "default/p: held; the disruption budget default/b allows no eviction");
  expect_has(on_three(two(cpus("1")) + budget_of("x", "}, status: {disruptionsAllowed: 0}"),
                      "drain a1", {}),
             "2 held");
  expect_has(on_three(two("nodeSelector: {host: a1}, " + cpus("1")) +
                          budget_of("x", ", maxUnavailable: 1}"),
                      "drain a1", {}),
             "1 stranded, 1 held");
}

TEST(Pending, ExplainsEachPodWithoutANode) {
  const std::string pods = running("there", "a1", "cpu: 1") + pod(cpus("5"), "name: large") +
                           pod(cpus("4"), "name: new") +
                           pod(mounting("c") + cpus("1"), "name: user");
  const std::string output = on_three(pods, "pending", {});
  expect_has(output,
             "default/large: no node can take it: 3 short of cpu (at most 4 free) default/new: it "
             "fits now on 2 nodes");
  expect_has(output, "default/user: unknown: the PersistentVolumeClaim");
  EXPECT_EQ(on_three(running("there", "a1", "cpu: 1"), "pending", {}), "No pod is pending.");
}

TEST(AddNodes, CopiesTheModelWithItsDaemons) {
  const std::string daemon = pod(cpus("1") + ", nodeName: b1",
                                 "name: logs, ownerReferences: [{kind: DaemonSet, name: logs}]");
  const std::vector files = {deployment("d", 20, "nodeSelector: {zone: b}, " + cpus("1"))};
  EXPECT_EQ(on_three(daemon, "add-nodes 2 --like b1; add-nodes 1 --like b1-new-1; check a", files),
            "b1-new-1 b1-new-2 b1-new-3 default/d: 12 of 20 pods; 8 lack cpu");
  expect_has(on_three("", "add-nodes 1 --like cluster0", {}), "is no node");
}

TEST(Attach, PutsNodesBelowTheirLevels) {
  const std::vector files = {node("b2", "cpu: 4, pods: 9", "zone: b") +
                             node("c1", "cpu: 4, pods: 9", "zone: c")};
  const std::string output = session("--topology zone",
                                     "remove a1 true; attach a; get-status /cluster0/zone-b/b2; "
                                     "get-status /cluster0/zone-c/c1; attach a",
                                     files, three_nodes());
  expect_has(output, "/cluster0/zone-c/c1");
  expect_has(output, "a: the cluster has a node 'b2' already");
}

TEST(Dump, MayBeAFolderOrAStreamOfJson) {
  std::filesystem::create_directories(scratch_path("dump.d"));
  std::string stream;
  for (const std::string name : {"x", "y"}) {
    stream += R"({"apiVersion": "v1", "kind": "Node", "metadata": {"name": ")" + name +
              R"(", "note": ")" + std::string(600'000, '}') +
              R"(\""}, "status": {"allocatable": {"cpu": 1, "pods": 9}}})" + '\n';
  }
  scratch_file("dump.d/nodes.json", stream);
  scratch_file("dump.d/pods.yaml", running("p", "x", "cpu: 1"));
  const std::string options = "-L '" + scratch_path("dump.d") + "' -e 'candidates -'";
  EXPECT_EQ(run_program(options, pod(cpus("1"))).out, "y\n");
  scratch_file("dump.d/nodes.json", stream + "{\"kind\": {}");
  expect_has(run_program(options).err, "nodes.json:3: invalid JSON: this object is never closed");
}

}  // namespace
}  // namespace rq::test
