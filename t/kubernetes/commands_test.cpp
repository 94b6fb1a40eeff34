#include <gtest/gtest.h>

#include "t/kubernetes/session.hpp"

namespace rq::test {
namespace {

TEST(Cluster, AnExactFitFits) {
  const std::vector<std::string> files = {running("x", "e1", "cpu: 1500m"),
                                          pod(asking("cpu: 2500m")), pod(asking("cpu: 2501m"))};
  EXPECT_EQ(session("--pods a", "candidates b", files), "e1\ne2\nw1\n");
  EXPECT_EQ(session("--pods a", "candidates c", files), "e2\nw1\n");
}

TEST(Cluster, AnOverdrawnNodeTakesPodsThatAskForOtherThings) {
  const std::vector<std::string> files = {running("x", "e1", "cpu: 5"), pod(asking("cpu: 1m")),
                                          pod(asking("memory: 1Gi"))};
  EXPECT_EQ(session("--pods a", "candidates b", files), "e2\nw1\n");
  EXPECT_EQ(session("--pods a", "candidates c", files), "e1\ne2\nw1\n");
}

TEST(Cluster, AnOverdrawnNodeTakesNothingFromTheOthers) {
  const std::vector<std::string> files = {running("x", "e1", "cpu: 100"), pod(asking("cpu: 4"))};
  EXPECT_EQ(session("--pods a --topology zone", "candidates b", files), "e2\nw1\n");
}

TEST(Cluster, EveryPodCountsAgainstTheLimitOnPods) {
  EXPECT_EQ(session("", "fill a", {pod(asking(""))}), "INFO: Placed 27 jobs; the load is 75.0%\n");
}

TEST(Cluster, SaysWhatItLeavesOut) {
  expect_has(session("--pods a", "list", {running("x", "gone", "cpu: 1")}),
             "'default/x' on 'gone'");
  expect_has(session("", "list", {}, four_nodes() + node("e1", "")), ":5: a second node is named");
  expect_has(session("--topology rack", "list", {}), "no node has the label 'rack'");
  expect_has(session("--pods a", "list", {four_nodes()}),
             "a:1: it holds no Pod, but the kind 'Node'");
}

TEST(Cluster, TakesCapacityWhereThereIsNoAllocatable) {
  const std::string list = R"({"kind": "NodeList", "items": [
      {"metadata": {"name": "old"}, "status": {"capacity": {"cpu": 2, "pods": 1}}},
      {"metadata": {"name": "new"}, "status": {"capacity": {"cpu": 2, "pods": 1},
                                               "allocatable": {"cpu": 1, "pods": 1}}}]})";
  EXPECT_EQ(session("", "candidates a", {pod(asking("cpu: 2"))}, list), "old\n");
}

TEST(Cluster, PackAndSpreadGoByLoad) {
  const std::vector<std::string> files = {
      running("x", "e2", "cpu: 2, memory: 4Gi") + running("y", "w1", "cpu: 2, memory: 4Gi"),
      pod(asking("cpu: 1, memory: 2Gi"))};
  const auto chosen = [&](Text policy) {
    const std::string script = "match allocate b; match allocate b; match allocate b";
    return picked(session("--pods a -F rv1 -P " + policy, script, files), "nodelist",
                  R"("nodelist": [")", "\"");
  };
  EXPECT_EQ(chosen("pack"), "e2, e2, w1");
  EXPECT_EQ(chosen("spread"), "e1, w1, e1");
}

TEST(Gang, StartsWholeOrNotAtAll) {
  const auto placed = [](Text counts) {
    return session("", "match allocate a",
                   {ray_cluster(ray_groups(workers("w", counts, "cpu: 4")))});
  };
  expect_has(placed("replicas: 4, minReplicas: 4"), "No matching resources");
  expect_has(placed("replicas: 4, minReplicas: 2"), "room for 4 of its 5 pods");
}

TEST(Gang, DoesWithoutAGroupWhoseQuorumIsNone) {
  const std::string groups =
      workers("huge", "replicas: 2", "cpu: 9") + ", " + workers("small", "replicas: 3", "cpu: 1");
  expect_has(session("", "match allocate a", {ray_cluster(ray_groups(groups))}),
             "room for 4 of its 6 pods");
}

TEST(Gang, ARayGroupIsResizedWithinItsBounds) {
  const auto ray = [](Text counts) {
    return ray_cluster(ray_groups(workers("w", counts, "cpu: 1")));
  };
  const auto resized = [&](Text counts, Text how) {
    return session("", "submit a; resize 1 " + how + "; queue --json", {ray(counts)});
  };
  const std::string five = R"("label": "w", "count": 5)";
  expect_has(resized("replicas: 2, minReplicas: 1, maxReplicas: 5", "5"), five);
  expect_has(resized("replicas: 2, minReplicas: 2, maxReplicas: 5", "5"), five);
  expect_has(resized("replicas: 2", "5"), five);
  expect_has(resized("replicas: 2, minReplicas: 1, maxReplicas: 5", "6"), "allows 1-5 ");
  expect_has(resized("replicas: 2, minReplicas: 2, maxReplicas: 2", "3"), "allows 2 ");
  expect_has(resized("minReplicas: 1, maxReplicas: 3, numOfHosts: 2", "3"), "allows 2-6:2 ");
  expect_has(resized("replicas: 2, minReplicas: 2", "1"), "its quorum is 2");
  expect_has(resized("replicas: 2", "2 --slot head"), "allows 1 ");
  // The second differs from the first in its bound alone.
  expect_has(
      session("", "submit a; submit b; resize 2 3",
              {ray("minReplicas: 2, maxReplicas: 5"), ray("minReplicas: 2, maxReplicas: 2")}),
      "allows 2 ");
}

TEST(Gang, CanBeKeptWithinOneLevel) {
  const std::string three = "parallelism: 3, " + of_pods("cpu: 2500m");
  const std::string annotated =
      "annotations: {kueue.x-k8s.io/podset-required-topology: topology.kubernetes.io/zone}";
  EXPECT_EQ(session("--topology zone", "candidates a", {job(three)}), "e1\ne2\nw1\n");
  EXPECT_EQ(session("--topology zone", "candidates a", {job(three, annotated)}), "w1\n");
  EXPECT_EQ(session("--topology zone --gang-within zone", "candidates a", {job(three)}), "w1\n");
  EXPECT_EQ(session("--gang-within node", "candidates a", {job(three)}), "w1\n");
  expect_has(session("", "candidates a", {job(three, annotated)}),
             "load the nodes with --topology");
  expect_has(session("--gang-within node", "explain a",
                     {volcano("PodGroup", "g", "minResources: {cpu: 12}")}),
             "a:1: --gang-within without pods is not modelled");
}

TEST(Explain, SaysWhyEachNodeRefusesEachSetOfPods) {
  const std::vector<std::string> files = {
      running("db", "w1", "cpu: 6500m"),
      ray_cluster(ray_groups(workers("w", "replicas: 4, minReplicas: 3", "cpu: 3, memory: 1Gi")))};
  EXPECT_EQ(session("--pods a", "explain b", files),
            "b: does not fit beside the running pods\n"
            "  in the way: job 1 (default/db)\n"
            "  needs 3 pods of 'w'; there is room for 2\n"
            "  head: 1 pod of 1 cpu; room for 9\n"
            "    4 nodes: 3 with room, 1 with the taint gpu\n"
            "  w: 3 to 4 pods of 3 cpu and 1Gi memory; room for 2\n"
            "    4 nodes: 2 with room, 1 short of cpu (1500m free), 1 with the taint gpu\n");
  expect_has(session("--pods a", "explain --json b", files),
             R"("w", "least": 3, "most": 4, "requests": "3 cpu and 1Gi memory", "room": 2,)");
  expect_has(session("--pods a", "explain b", {files[0], pod(asking("cpu: 5") + ", priority: 7")}),
             "by its priority, it would evict default/db (from w1)");
}

TEST(Explain, NamesTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {pod(asking("memory: 17Gi")), "3 short of memory (at most 16Gi allocatable)"},
      {pod(asking("cpu: 9, memory: 17Gi")), "3 short of cpu and memory,"},
      {pod(asking("nvidia.com/gpu: 1")), "3 without nvidia.com/gpu, 1 with the taint gpu"},
      {pod(asking("example.com/fpga: 1")), "4 without example.com/fpga"},
      {pod(asking("") + ", nodeSelector: {disk: ssd}"), "3 without the label disk=ssd"},
      {job("parallelism: 3, " + of_pods("cpu: 4")),
       "needs 3 pods of 'j' in one zone; there is room for 2"},
      {ray_cluster(ray_groups(workers("w", "minReplicas: 2", "cpu: 4"))),
       "each set of pods has room by itself, but not all together in one zone"},
  };
  for (const auto& [manifest, cause] : cases) {
    const std::string output =
        session("--topology zone --gang-within zone", "explain a", {manifest});
    expect_has(output, "a: can never fit\n");
    expect_has(output, cause);
  }
}

TEST(VolcanoQueue, HoldsBackWhatIsBeyondItsCapability) {
  const std::string queue = volcano("Queue", "q", "capability: {cpu: 5}");
  const std::string ray = ray_cluster(ray_groups(workers("w", "minReplicas: 2", "cpu: 1")),
                                      "labels: {volcano.sh/queue-name: q}");
  const std::string twice = "submit b --runtime 60; submit b --runtime 60; advance --idle";
  EXPECT_EQ(starts_in(session("--objects a", twice, {queue, ray})), "0: job 1, 60: job 2");
  expect_has(
      session("--objects a", "submit b; explain b", {queue, ray}),
      "b: would wait for ever, as things are\n"
      "  the queue 'q' has it wait: quota: it takes 3 of cpu, and queue 'q' has 2 left of 5");
  expect_has(session("--objects a", "submit b --runtime 60; explain b", {queue, ray}),
             "b: fits from time 60\n");
  const std::string piped = "resource-query -L data/kubernetes/nodes.yaml -e 'submit -'";
  expect_has(run_shell(piped, queue + ray).out, "joined the queue q");
  // The manifest brings its queue along, after other jobs have started.
  EXPECT_EQ(starts_in(session("", "submit a; " + twice, {pod(asking("")), queue + ray})),
            "0: job 1, 0: job 2, 60: job 3");
  const std::string kept =
      session("--objects a", twice, {queue, volcano("Queue", "q", "capability: {cpu: 9}") + ray});
  EXPECT_EQ(starts_in(kept), "0: job 1, 60: job 2");
  expect_has(kept, "keeps its terms");
}

std::string queued(Text queue, Text cpus, Text labels = "") {
  return job("suspend: true, " + of_pods("cpu: " + cpus),
             "labels: {kueue.x-k8s.io/queue-name: to-" + queue + ", " + labels + "}");
}

/// Submits each job in turn, to run for a minute.
std::string under_kueue(Text objects, std::vector<std::string> jobs) {
  std::string script;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    script += "submit " + std::string(1, static_cast<char>('b' + i)) + " --runtime 60; ";
  }
  jobs.insert(jobs.begin(), kueue("ResourceFlavor", "f", "") + objects +
                                object("kueue.x-k8s.io/v1beta2", "WorkloadPriorityClass",
                                       "name: up", "value: 9"));
  return session("--objects a", script + "advance --idle", jobs);
}

TEST(ClusterQueue, FollowsItsStrategyAndPreemptsIfItMay) {
  const auto starts = [](Text spec, Text labels_of_last) {
    return starts_in(
        under_kueue(cluster_queue("q", "nominalQuota: 4", "namespaceSelector: {}, " + spec),
                    {queued("q", "3"), queued("q", "2"), queued("q", "1", labels_of_last)}));
  };
  EXPECT_EQ(starts("", ""), "0: job 1, 0: job 3, 60: job 2");
  EXPECT_EQ(starts("queueingStrategy: StrictFIFO", ""), "0: job 1, 60: job 2, 60: job 3");
  const std::string up = "kueue.x-k8s.io/priority-class: up";
  EXPECT_EQ(starts("queueingStrategy: StrictFIFO", up), "0: job 1, 0: job 3, 60: job 2");

  const auto contest = [&](Text policy) {
    const std::string spec =
        "namespaceSelector: {}, preemption: {withinClusterQueue: " + policy + "}";
    return starts_in(under_kueue(cluster_queue("q", "nominalQuota: 4", spec),
                                 {queued("q", "3"), queued("q", "3", up)}));
  };
  EXPECT_EQ(contest("Never"), "0: job 1, 60: job 2");
  EXPECT_EQ(contest("LowerPriority"), "0: job 1, 0: job 2, 60: job 1");
}

TEST(ClusterQueue, BorrowsWithinItsCohort) {
  const auto starts = [](Text limit, Text lender, Text last) {
    return starts_in(under_kueue(
        cluster_queue("q", "nominalQuota: 2" + limit, "namespaceSelector: {}, cohortName: c") +
            cluster_queue("r", "nominalQuota: 2", "namespaceSelector: {}, " + lender),
        {queued("q", "2"), queued("q", "2"), queued(last, "2")}));
  };
  EXPECT_EQ(starts("", "cohort: c", "r"), "0: job 1, 0: job 2, 60: job 3");
  EXPECT_EQ(starts("", "cohort: other", "r"), "0: job 1, 0: job 3, 60: job 2");
  EXPECT_EQ(starts(", borrowingLimit: 1", "cohort: c", "r"), "0: job 1, 0: job 3, 60: job 2");
  EXPECT_EQ(starts("", "cohort: c, preemption: {reclaimWithinCohort: Any}", "r"),
            "0: job 1, 0: job 2, 0: job 3, 60: job 2");
}

TEST(ClusterQueue, KeepsWhatItDoesNotLend) {
  const std::string member = "namespaceSelector: {}, cohortName: c";
  const std::string queues = cluster_queue("q", "nominalQuota: 2", member) +
                             cluster_queue("r", "nominalQuota: 4, lendingLimit: 1", member);
  EXPECT_EQ(starts_in(under_kueue(queues, {queued("q", "3"), queued("q", "1"), queued("r", "3")})),
            "0: job 1, 0: job 3, 60: job 2");
  expect_has(under_kueue(queues, {queued("q", "4")}), "cohort 'c' may hold 3");
}

TEST(ClusterQueue, RefusesWhatItCouldNeverAdmit) {
  const auto refusal = [](Text spec, Text cpus) {
    std::string output =
        under_kueue(cluster_queue("q", "nominalQuota: 4", spec), {queued("q", cpus)});
    expect_has(output, "ERROR");
    return output;
  };
  expect_has(refusal("namespaceSelector: {}", "5"), "quota");
  expect_has(refusal("namespaceSelector: {}", "1, memory: 1Gi"), "memory");
  expect_has(refusal("", "1"), "it has no namespaceSelector");
  expect_has(refusal("namespaceSelector: {}, stopPolicy: Hold", "1"), "stopPolicy");
  expect_has(refusal("namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: x}}", "1"),
             "leaves its namespace out");
}

}  // namespace
}  // namespace rq::test
