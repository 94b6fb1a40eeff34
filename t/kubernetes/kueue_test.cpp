// Kueue's rules, as a user meets them. kueue_model_test.cpp has those of quota on random trees.
#include "t/kubernetes/session.hpp"

namespace rq::test {
namespace {

using Flavors = std::vector<std::pair<std::string, std::string>>;

/// With the LocalQueue "to-NAME". Each flavor comes with its terms for cpu.
std::string queue_of(Text name, const Flavors& flavors, Text spec = "") {
  std::string list;
  for (const auto& [flavor, terms] : flavors) {
    list.append("{name: ")
        .append(flavor)
        .append(", resources: [{name: cpu, nominalQuota: ")
        .append(terms)
        .append("}]}, ");
  }
  return kueue("ClusterQueue", name,
               "namespaceSelector: {}, resourceGroups: [{coveredResources: [cpu], flavors: [" +
                   list + "]}], " + spec) +
         kueue("LocalQueue", "to-" + name, "clusterQueue: " + name);
}

std::string in_queue(Text queue) { return "labels: {kueue.x-k8s.io/queue-name: to-" + queue + "}"; }

std::string work(Text queue, int pods, Text cpu, Text metadata = "name: j") {
  return job("parallelism: " + std::to_string(pods) + ", " + of_pods("cpu: " + cpu),
             metadata + ", " + in_queue(queue));
}

const std::string kAny = kueue("ResourceFlavor", "f", "");
const std::string kZones = kueue("ResourceFlavor", "a", "nodeLabels: {zone: a}") +
                           kueue("ResourceFlavor", "b", "nodeLabels: {zone: b}");
const std::string kFair =
    object("config.kueue.x-k8s.io/v1beta2", "Configuration", "", "fairSharing: {}");

/// On the three nodes. The files are b, c and so on.
std::string with_kueue(Text objects, Text script, std::vector<std::string> files, Text dump = "") {
  files.insert(files.begin(), objects);
  return session("--objects a", script, files, three_nodes() + dump);
}

/// The flavors of each job in `queue --json`.
std::string flavors_in(std::string output) {
  std::ranges::replace(output, '{', '\n');
  std::erase(output, '"');
  return picked(output, "flavors", "flavors: [", "]");
}

TEST(KueueFlavors, AreTriedInOrderAndGiveTheirNodes) {
  const std::string objects = kZones + queue_of("q", {{"b", "3"}, {"a", "3"}});
  const std::string output =
      with_kueue(objects, "candidates b; submit b; candidates b; submit b; submit b; queue --json",
                 {work("q", 1, "3")});
  EXPECT_EQ(flavors_in(output), "b, a, ");
  expect_has(output, "b1\nINFO: t=0: job 1 joined");
  expect_has(output, "a1\na2\nINFO: t=0: job 2 joined");
  expect_has(output,
             "0 left of 3 in the flavor 'b'; it takes 3 of cpu, and queue 'q' has 0 left of 3 in "
             "the flavor 'a'");
}

TEST(KueueFlavors, AreSkippedForTheirLabelsAndTaints) {
  const std::string objects =
      kZones + kueue("ResourceFlavor", "t", "nodeTaints: [{key: spot, effect: NoSchedule}]") +
      queue_of("q", {{"t", "9"}, {"a", "9"}, {"b", "9"}});
  const auto with = [](Text rule) { return pod(rule + ", " + cpus("1"), in_queue("q")); };
  EXPECT_EQ(
      flavors_in(with_kueue(objects, "submit b; submit c; submit d; queue --json",
                            {with("nodeSelector: {host: a2}"), with("nodeSelector: {zone: b}"),
                             with("tolerations: [{operator: Exists}]")})),
      "a, b, t");
  expect_has(
      with_kueue(objects, "submit b", {with("nodeSelector: {zone: c}")}),
      "the flavor 't' has the taint 'spot'; the flavor 'a' has labels that the pods rule out");
}

TEST(KueueFlavors, FollowTheirFungibility) {
  const auto second_under = [](Text spec) {
    const std::string objects = kZones +
                                queue_of("q", {{"a", "2"}, {"b", "2"}}, "cohortName: c, " + spec) +
                                queue_of("idle", {{"a", "2"}}, "cohortName: c");
    return flavors_in(with_kueue(objects, "submit b; submit b --priority 1; queue 2 --json",
                                 {work("q", 1, "2")}));
  };
  EXPECT_EQ(second_under(""), "a");
  EXPECT_EQ(second_under("flavorFungibility: {whenCanBorrow: TryNextFlavor}"), "b");

  const auto starts_under = [](Text spec) {
    const std::string objects =
        kZones + queue_of("q", {{"a", "2"}, {"b", "2"}},
                          "preemption: {withinClusterQueue: LowerPriority}, " + spec);
    return flavors_in(
        with_kueue(objects, "submit b; submit b --priority 1; queue --json", {work("q", 1, "2")}));
  };
  EXPECT_EQ(starts_under(""), "a, b");
  EXPECT_EQ(starts_under("flavorFungibility: {whenCanPreempt: MayStopSearch}"), "b, a");
}

TEST(KueueCycle, TakesThoseThatNeedNotBorrowFirst) {
  const std::string objects = kAny + queue_of("x", {{"f", "2"}}, "cohortName: c") +
                              queue_of("y", {{"f", "2"}}, "cohortName: c");
  EXPECT_EQ(
      starts_in(with_kueue(
          objects, "submit b; submit b --runtime 9; submit b --priority 5; submit c; advance 10",
          {work("x", 1, "2"), work("y", 1, "2")})),
      "0: job 1, 0: job 2, 9: job 4");
}

TEST(KueueCycle, KeepsQuotaForAStrictHeadThatCouldNotTakeItBack) {
  const std::string objects =
      kAny + queue_of("x", {{"f", "4"}}, "cohortName: c, queueingStrategy: StrictFIFO") +
      queue_of("y", {{"f", "0"}}, "cohortName: c");
  const std::string output = with_kueue(
      objects, "submit c --runtime 9; submit b --runtime 5; submit c; queue 3; advance --idle",
      {work("x", 1, "4"), work("y", 1, "1")});
  EXPECT_EQ(starts_in(output), "0: job 1, 9: job 2, 14: job 3");
  expect_has(output, "kept for the head of a StrictFIFO queue");
}

TEST(KueueFairSharing, AdmitsTheLowestShareAndEvictsTheHighest) {
  const auto objects = [](Text policy) {
    return kAny + queue_of("pool", {{"f", "6"}}, "cohortName: c") +
           queue_of("x", {{"f", "0"}}, "cohortName: c, " + policy) +
           queue_of("y", {{"f", "0"}}, "cohortName: c, fairSharing: {weight: 2}, " + policy);
  };
  const std::vector<std::string> files = {work("pool", 3, "2"), work("x", 1, "2"),
                                          work("y", 1, "2")};
  const std::string script =
      "submit b --runtime 9; submit c; submit c; submit c; submit d; submit d; submit d; advance "
      "10";
  EXPECT_EQ(starts_in(with_kueue(objects(""), script, files)),
            "0: job 1, 9: job 2, 9: job 5, 9: job 3");
  EXPECT_EQ(starts_in(with_kueue(kFair + objects(""), script, files)),
            "0: job 1, 9: job 5, 9: job 2, 9: job 6");
  const std::string output =
      with_kueue(kFair + objects("preemption: {reclaimWithinCohort: Any}"),
                 "submit c; submit c; submit c; submit d; submit d; submit d", files);
  EXPECT_EQ(picked(output, "was evicted", ": job ", " was"), "3, 2");
}

TEST(KueueWorkloads, AreWholeButForThoseThatMayShrink) {
  const auto submitted = [](Text manifest) {
    return with_kueue(kAny + queue_of("q", {{"f", "7"}}), "submit b", {manifest});
  };
  expect_has(submitted(work("q", 4, "2")), "it takes 8 of cpu, and queue 'q' may hold 7");
  expect_has(submitted(work("q", 9, "2",
                            "name: j, annotations: {kueue.x-k8s.io/job-min-parallelism: '2'}")),
             "started with 3 of j");
  expect_has(submitted(object("apps/v1", "StatefulSet", in_queue("q"),
                              "spec: {replicas: 4, " + of_pods("cpu: 2") + "}")),
             "may hold 7");
  expect_has(submitted(object("apps/v1", "Deployment", "name: d, " + in_queue("q"),
                              "spec: {replicas: 4, " + of_pods("cpu: 2") + "}")),
             "started with 3 of d");
  const std::string pod_template = "{spec: {" + cpus("1") + "}}";
  expect_has(
      submitted(object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", in_queue("q"),
                       "spec: {replicas: 4, leaderWorkerTemplate: {size: 3, leaderTemplate: " +
                           pod_template + ", workerTemplate: " + pod_template + "}}")),
      "started with 2 of leader, 4 of worker");
}

TEST(KueueWorkloads, NeedNoQuotaOfWhatIsExcluded) {
  const std::string objects = kAny + queue_of("q", {{"f", "2"}});
  const std::vector<std::string> files = {work("q", 1, "1, memory: 1Gi")};
  expect_has(with_kueue(objects, "submit b", files), "memory, which queue 'q' does not cover");
  for (const std::string setting :
       {"excludeResourcePrefixes: [mem]", "quotaCheckStrategy: IgnoreUndeclared"}) {
    const std::string configuration = object("config.kueue.x-k8s.io/v1beta2", "Configuration", "",
                                             "resources: {" + setting + "}");
    EXPECT_EQ(starts_in(with_kueue(objects + configuration, "submit b", files)), "0: job 1");
  }
}

TEST(KueueWorkloads, GoToTheDefaultLocalQueue) {
  const std::string objects =
      kAny + queue_of("q", {{"f", "2"}}) + kueue("LocalQueue", "default", "clusterQueue: q");
  const std::string output = with_kueue(objects, "submit b; submit b; submit c",
                                        {pod(cpus("2")), pod(cpus("2"), "namespace: other")});
  EXPECT_EQ(picked(output, "joined", "queue ", "\n"), "q, q, default");
  EXPECT_EQ(starts_in(output), "0: job 1, 0: job 3");
}

TEST(KueueWorkloads, GrowAndShrinkWithinTheirFlavor) {
  const std::string ray =
      ray_cluster(ray_groups(workers("w", "replicas: 2, minReplicas: 1, maxReplicas: 9", "cpu: 1")),
                  in_queue("q"));
  // The memory of the init container that KubeRay adds needs no quota.
  const std::string objects = kZones + queue_of("q", {{"a", "5"}, {"b", "4"}});
  const std::string output =
      with_kueue(objects, "submit b; submit c; resize 1 3; resize 1 4; queue; resize 1 1; quota",
                 {ray, work("q", 1, "1")});
  EXPECT_EQ(picked(output, "now has", "has ", " of"), "3, 1");
  expect_has(
      output,
      "waits to grow: quota: it takes 1 of cpu, and queue 'q' has 0 left of 5 in the flavor 'a'");
  expect_has(output, "a       cpu             5     3 ");
}

TEST(KueueAdmission, HoldsQuotaForPodsThatFitNoNode) {
  const std::string objects =
      kAny + queue_of("q", {{"f", "13"}}, "preemption: {withinClusterQueue: LowerPriority}");
  const std::vector<std::string> files = {work("q", 3, "3"), work("q", 1, "2"), work("q", 1, "5"),
                                          work("q", 4, "1")};
  const std::string output = with_kueue(
      objects, "submit b --runtime 9; explain c; check c; submit c; submit e; queue; advance 10",
      files);
  expect_has(output,
             "the queue 'q' takes it on the flavor 'f': admitted, but its pods fit no node");
  expect_has(
      output,
      "default/j: 0 of 1 pod; the queue 'q' has it wait: admitted, but its pods fit no node");
  expect_has(output, "job 2 was admitted and holds its quota, but its pods fit no node");
  expect_has(output, "queue 'q' has 2 left of 13");
  EXPECT_EQ(starts_in(output), "0: job 1, 9: job 2, 9: job 3");
  // One that no node could ever hold is a victim like any other.
  const std::string stuck =
      with_kueue(objects, "explain d; submit d; submit b --priority 1; cancel 1; queue", files);
  expect_has(stuck, "d: can never fit");
  expect_has(stuck, "job 1 was evicted");
  EXPECT_EQ(starts_in(stuck), "0: job 2");
}

/// A set of a JobSet, with an annotation of Kueue's.
std::string set_within(Text name, int pods, Text annotation) {
  return "{name: " + name + ", template: {spec: {parallelism: " + std::to_string(pods) +
         ", template: {metadata: {annotations: {" + annotation + "}}, spec: {" + cpus("2") +
         "}}}}}, ";
}

std::string job_set(Text sets) {
  return object("jobset.x-k8s.io/v1alpha2", "JobSet", "name: s, " + in_queue("q"),
                "spec: {replicatedJobs: [" + sets + "]}");
}

TEST(KueueTopology, KeepsEachSetToTheTightestDomain) {
  const std::string objects =
      kueue("Topology", "t", "levels: [{nodeLabel: zone}, {nodeLabel: host}]") +
      kueue("ResourceFlavor", "f", "topologyName: t") +
      queue_of("q", {{"f", "99"}}, "preemption: {withinClusterQueue: LowerPriority}");
  const std::string required = "kueue.x-k8s.io/podset-required-topology: zone";

  const auto where = [&](Text sets) {
    const std::string output = with_kueue(objects, "submit b; info 1 --json", {job_set(sets)});
    std::string nodes;
    for (const char* const name : {"a1", "a2", "b1"}) {
      nodes += output.find('"' + std::string(name) + '"') == std::string::npos ? "" : name;
    }
    return nodes;
  };

  EXPECT_EQ(where(set_within("x", 2, required)), "b1");
  EXPECT_EQ(where(set_within("x", 3, required)), "a1a2");
  EXPECT_EQ(where(set_within("x", 2, required) + set_within("y", 4, required)), "a1a2b1");
  EXPECT_EQ(where(set_within("x", 1, required + ", kueue.x-k8s.io/podset-group-name: g") +
                  set_within("y", 2, required + ", kueue.x-k8s.io/podset-group-name: g")),
            "a1a2");
  EXPECT_EQ(where(set_within("x", 3, "kueue.x-k8s.io/podset-preferred-topology: host")), "a1a2");
  EXPECT_EQ(where(set_within("x", 5, "kueue.x-k8s.io/podset-preferred-topology: zone")), "a1a2b1");

  // Without room it is not admitted, and it may evict for room.
  const std::string output =
      with_kueue(objects, "submit b; submit b; queue 2; submit b --priority 1",
                 {job_set(set_within("x", 3, required))});
  expect_has(output, "topology: the flavor 'f' has no room for 3 pods of 'x' in one zone");
  EXPECT_EQ(starts_in(output), "0: job 1, 0: job 3");
  expect_has(
      with_kueue(objects, "submit b",
                 {job_set(set_within("x", 1, "kueue.x-k8s.io/podset-required-topology: rack"))}),
      "has no level 'rack'");
}

TEST(KueueDump, HasWorkThatUsesQuotaAndCanBeEvicted) {
  const std::string objects = kZones + queue_of("q", {{"a", "4"}, {"b", "1"}},
                                                "preemption: {withinClusterQueue: LowerPriority}");
  const auto of_job = [](Text name, Text labels) {
    return pod(cpus("2") + ", nodeName: a1",
               "name: " + name + ", ownerReferences: [{kind: Job, name: old}], " + labels);
  };
  const std::string workload = object(
      "kueue.x-k8s.io/v1beta2", "Workload", "name: w, ownerReferences: [{kind: Job, name: old}]",
      "spec: {priority: 3}, status: {admission: {clusterQueue: q, podSetAssignments: [{count: 2, "
      "flavors: {cpu: a}, resourceUsage: {cpu: 4}}]}}");
  const std::vector<std::string> files = {work("q", 1, "2")};
  for (const std::string& dump : {of_job("p1", in_queue("q")) + of_job("p2", in_queue("q")),
                                  of_job("p1", "") + of_job("p2", "") + workload}) {
    const std::string output = with_kueue(
        objects, "explain b; explain b --priority 5; submit b --priority 5; submit b", files, dump);
    expect_has(output, "has it wait: quota: it takes 2 of cpu, and queue 'q' has 0 left of 4");
    expect_has(output, "starts it on the flavor 'a', and evicts 1 (default/p1), 2 (default/p2)");
    expect_has(output, "job 2 (default/p2) was evicted for job 3");
    EXPECT_EQ(starts_in(output), "0: job 3, 0: job 4");
    EXPECT_EQ(starts_in(with_kueue(objects, "submit b; cancel 1; cancel 2", files, dump)),
              "0: job 3");
  }
  const std::string output = with_kueue(
      objects, "submit b --priority 3; submit b --priority 4; explain b", files, workload);
  expect_has(output, "job 2 evicts the Workload default/w");
  EXPECT_EQ(starts_in(output), "0: job 2, 0: job 1");
}

TEST(KueueCheck, SubmitsEachWorkloadOnTopOfTheOthers) {
  const std::string objects =
      kAny + queue_of("x", {{"f", "2"}}, "cohortName: c") +
      queue_of("y", {{"f", "2"}}, "cohortName: c, preemption: {reclaimWithinCohort: Any}");
  const std::string manifests = work("x", 1, "3", "name: one") + work("x", 1, "2", "name: two");
  EXPECT_EQ(with_kueue(objects, "check b", {manifests}),
            "default/one: 1 of 1 pod; in the queue 'x' on the flavor 'f' by borrowing\n"
            "default/two: 0 of 1 pod; the queue 'x' has it wait: quota: it takes 2 of cpu, and "
            "cohort 'c' has 1 left of 4 in the flavor 'f'\n");
  const std::string output =
      with_kueue(objects, "check b c", {manifests, work("y", 1, "2", "name: three")});
  expect_has(output, "default/one: 0 of 1 pod; it is evicted for default/three");
  expect_has(
      output,
      "default/three: 1 of 1 pod; in the queue 'y' on the flavor 'f', it evicts default/one");
  expect_has(checked(objects + manifests), "default/two: 0 of 1 pod");
}

TEST(KueueQuota, DrawsTheTree) {
  const std::string objects = kAny + kueue("Cohort", "lab", "parentName: all") +
                              queue_of("x", {{"f", "2"}}, "cohortName: lab") +
                              queue_of("y", {{"f", "3, lendingLimit: 1"}}, "cohortName: lab") +
                              queue_of("z", {{"f", "4"}}, "cohortName: all");
  const std::string output =
      with_kueue(objects, "submit b; quota; quota --json", {work("x", 5, "1")});
  expect_has(output,
             "ACCOUNT  FLAVOR  RESOURCE  NOMINAL  USED  BORROWED  LENT  MOST  SHARE\n"
             "all      f       cpu             7     5         0     0     7  0.000\n"
             "|- lab   f       cpu             3     5         2     0     7  0.286\n"
             "|  |- x  f       cpu             2     5         3     0     7  0.429\n"
             "|  `- y  f       cpu             3     0         0     1     9  0.000\n"
             "`- z     f       cpu             4     0         0     2     7  0.000\n");
  expect_has(
      output,
      R"({"name": "y", "kind": "queue", "parent": "lab", "share": 0, "quotas": [{"flavor": "f", "resource": "cpu", "unit": "mCPU", "nominal": 3000, "used": 0, "borrowed": 0, "lent": 1000, "most": 9000}]})");
}

TEST(KueueObjects, MakeAStartUnknownIfTheyAreNotFollowed) {
  const std::string checks =
      queue_of("q", {{"f", "2"}}, "admissionChecksStrategy: {admissionChecks: [{name: c}]}");
  const std::string waits =
      queue_of("q", {{"f", "2"}}) +
      object("v1", "ConfigMap", "name: c",
             "data: {controller_manager_config.yaml: '{apiVersion: config.kueue.x-k8s.io/v1beta1, "
             "waitForPodsReady: {enable: true}}'}");
  for (const std::string& objects : {checks, waits}) {
    const std::vector<std::string> files = {work("q", 1, "2"), work("q", 1, "3")};
    const std::string output =
        with_kueue(kAny + objects, "explain b; explain c; check b; submit b", files);
    expect_has(output, "b: unknown\n");
    expect_has(output, "c: would be refused\n");
    expect_has(output, "default/j: unknown; ");
    expect_has(output, "it is unknown what the queue 'q' would do with it");
  }
}

TEST(KueueObjects, AreRefusedWithTheirPlaceIfTheyMakeNoSense) {
  const std::pair<std::string, std::string> cases[] = {
      {kAny + queue_of("q", {{"f", "1"}}) + kueue("Cohort", "x", "parentName: y") +
           kueue("Cohort", "y", "parentName: x"),
       "a:4: the Cohort's parents form a cycle: 'x' > 'y' > 'x'"},
      {kAny + queue_of("q", {{"g", "1"}}), "a:2: the ResourceFlavor 'g' was not given"},
      {kueue("ResourceFlavor", "f", "topologyName: t") + queue_of("q", {{"f", "1"}}),
       "a:1: the Topology 't' was not given"},
      {kAny + queue_of("q", {{"f", "-1"}}), "a:2: "},
      {kAny + queue_of("q", {{"f", "1"}, {"f", "2"}}), "a:2: the flavor 'f' is listed twice"},
      {kAny + queue_of("q", {{"f", "1, borrowingLimit: 1"}}),
       "a:2: 'borrowingLimit' needs it to be in a cohort"},
  };
  for (const auto& [objects, error] : cases) {
    expect_has(with_kueue(objects, "quota", {}), "ERROR: " + error);
  }
}

TEST(KueueScenarios, AreComparedOnOneTrace) {
  const std::string trace = "submit,run,cores,queue\n0,100,2,to-x\n0,100,2,to-x\n10,100,2,to-y\n";
  const auto objects = [](Text spec) {
    return kAny + queue_of("x", {{"f", "2"}}, spec) + queue_of("y", {{"f", "2"}}, spec);
  };
  const std::vector<std::string> files = {
      trace, objects(""), objects("cohortName: c"),
      objects("cohortName: c, preemption: {reclaimWithinCohort: Any}")};
  for (const std::string reserve : {"count", "resources"}) {
    std::string output =
        session("", "compare a b c d --causes --json --reserve " + reserve, files, three_nodes());
    std::ranges::replace(output, '{', '\n');
    // The waits of x and then of y: x waits for its own quota, y for what it lent, x to start
    // again.
    EXPECT_EQ(picked(output, R"("name": "x", "jobs")", "\"max_wait\": ", ","), "100, 0, 100");
    EXPECT_EQ(picked(output, R"("name": "y", "jobs")", "\"max_wait\": ", ","), "0, 90, 0");
    expect_has(output, "Kueue by " + reserve);
  }
  expect_has(session("", "replay a --queues b --policy easy", files, three_nodes()),
             "--policy does not apply: Kueue runs its queues");
}

}  // namespace
}  // namespace rq::test
