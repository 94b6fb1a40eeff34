// Scenarios under Volcano, on three nodes of 4 cpus. Each comment works the result out by the rules
// of Volcano's scheduler (pkg/scheduler, August 2026), and names the function that decides.
#include "t/kubernetes/session.hpp"

namespace rq::test {
namespace {

/// Of `pods` pods, of which `quorum` must start together.
std::string gang(Text queue, int pods, int quorum, Text cpu = "1", Text spec = "",
                 Text metadata = "") {
  return object("batch.volcano.sh/v1alpha1", "Job", "name: g",
                "spec: {queue: " + queue + ", minAvailable: " + std::to_string(quorum) + ", " +
                    spec + "tasks: [{name: w, replicas: " + std::to_string(pods) +
                    ", minAvailable: " + std::to_string(quorum) + ", template: {metadata: {" +
                    metadata + "}, spec: {" + cpus(cpu) + "}}}]}");
}

/// Each tier is a list of plugins without its brackets.
std::string scheduler_with(Text actions, Text first, Text second) {
  return object("v1", "ConfigMap", "name: volcano-scheduler-configmap",
                "data: {volcano-scheduler.conf: '{actions: \"enqueue, allocate, " + actions +
                    "\", tiers: [{plugins: [" + first + "]}, {plugins: [" + second + "]}]}'}");
}

const std::string kBasics = "{name: priority}, {name: gang}, {name: conformance}";
const std::string kTwoQueues = volcano("Queue", "x", "") + volcano("Queue", "y", "");

std::string with_volcano(Text objects, Text script, std::vector<std::string> files,
                         Text dump = "") {
  files.insert(files.begin(), objects);
  return session("--objects a", script, files, three_nodes() + dump);
}

/// The pods that each job has in the end: "4, 0, 8".
std::string pods_after(Text objects, Text script, const std::vector<std::string>& files,
                       Text dump = "") {
  std::string output = with_volcano(objects, script + "; queue --json", files, dump);
  if (output.find("ERROR") != std::string::npos) return output;
  std::string pods;
  for (std::size_t at = output.find("\"state\""); at != std::string::npos;
       at = output.find("\"state\"", at + 1)) {
    const bool runs = output.compare(at + 10, 7, "RUNNING") == 0;
    pods +=
        (pods.empty() ? "" : ", ") +
        (runs ? std::to_string(std::stoi(output.substr(output.find("\"count\"", at) + 9))) : "0");
  }
  return pods;
}

// proportion's OnSessionOpen: both ask for 12, so weights of 1 and 3 divide the 12 into 3 and 9.
TEST(VolcanoProportion, DividesTheClusterByWeight) {
  const std::string queues = volcano("Queue", "x", "") + volcano("Queue", "y", "weight: 3");
  const std::vector<std::string> files = {gang("x", 3, 3, "4"), gang("x", 12, 1), gang("y", 12, 1)};
  EXPECT_EQ(pods_after(queues, "submit b --runtime 9; submit c; submit d; advance 9", files),
            "0, 3, 9");
}

// The same: of its 6, y asks for 2. The second round gives the other 4 to x.
TEST(VolcanoProportion, PassesOnWhatAQueueDoesNotAskFor) {
  EXPECT_EQ(pods_after(kTwoQueues, "submit b; submit c", {gang("y", 2, 2), gang("x", 12, 1)}),
            "2, 10");
}

// Its Allocatable: 7 + 7 is within 1.2 times 12, so both are enqueued. Each queue then deserves 6.
TEST(VolcanoProportion, StartsNoGangThatIsLargerThanItsShare) {
  const std::string output =
      with_volcano(kTwoQueues, "submit b --runtime 9; submit c; submit d; advance 9; queue",
                   {gang("x", 3, 3, "4"), gang("x", 7, 7), gang("y", 7, 7)});
  EXPECT_EQ(starts_in(output), "0: job 1");
  expect_has(output, "it takes 7 of cpu, and queue 'y' may hold 6, which is its share by weight");
}

// overcommit's JobEnqueueable: 8 + 8 is beyond 14.4. The second has no pods, and so no share yet.
TEST(VolcanoOvercommit, KeepsAJobOutUntilThereMayBeRoom) {
  EXPECT_EQ(starts_in(with_volcano(
                kTwoQueues, "submit b --runtime 9; submit c --runtime 9; submit d; advance --idle",
                {gang("x", 3, 3, "4"), gang("x", 8, 8), gang("y", 8, 8)})),
            "0: job 1, 9: job 2, 18: job 3");
}

// realCapability: 12 less all guarantees plus its own is 8 for x, though y is idle.
TEST(VolcanoProportion, KeepsAGuaranteeIdle) {
  const std::string queues =
      volcano("Queue", "x", "") + volcano("Queue", "y", "guarantee: {resource: {cpu: 4}}");
  EXPECT_EQ(pods_after(queues, "submit b; submit c", {gang("x", 12, 1), gang("y", 4, 4)}), "8, 4");
  expect_has(with_volcano(queues, "submit b", {gang("x", 9, 9)}), "queue 'x' may hold 8");
}

// A capability of 0 is none for cpu and memory, and a limit for the rest.
TEST(VolcanoProportion, HeedsACapability) {
  EXPECT_EQ(
      pods_after(volcano("Queue", "x", "capability: {cpu: 5}"), "submit b", {gang("x", 12, 1)}),
      "5");
  EXPECT_EQ(
      pods_after(volcano("Queue", "x", "capability: {cpu: 0}"), "submit b", {gang("x", 12, 1)}),
      "12");
  expect_has(session("--objects a", "submit b",
                     {volcano("Queue", "x", "capability: {nvidia.com/gpu: 0}"),
                      gang("x", 1, 1, "1, nvidia.com/gpu: 1")},
                     node("n", "cpu: 1, nvidia.com/gpu: 1, pods: 1")),
             "may hold 0");
}

// QueueOrderFn: priority comes before share and age. Only one of the two can be enqueued.
TEST(VolcanoQueues, GoByTheirPriority) {
  const std::string queues = volcano("Queue", "x", "") + volcano("Queue", "y", "priority: 5");
  EXPECT_EQ(pods_after(queues, "submit b --runtime 9; submit c; submit d; advance 9",
                       {gang("x", 3, 3, "4"), gang("x", 8, 8), gang("y", 8, 8)}),
            "0, 0, 8");
}

// The default actions are enqueue, allocate and backfill. With reclaim, x is beyond its 8, and the
// gang plugin gives up the pods beyond its quorum. They come back when y has ended.
TEST(VolcanoReclaim, TakesOnlyWhatGangsCanSpareAndOnlyIfItIsConfigured) {
  const std::vector<std::string> files = {gang("x", 12, 2), gang("y", 4, 4)};
  const std::string reclaim = scheduler_with("reclaim", kBasics, "{name: proportion}");
  EXPECT_EQ(pods_after(kTwoQueues, "submit b; submit c", files), "12, 0");
  EXPECT_EQ(pods_after(kTwoQueues + reclaim, "submit b; submit c", files), "8, 4");
  EXPECT_EQ(pods_after(kTwoQueues + reclaim, "submit b; submit c --runtime 9; advance 9", files),
            "12, 0");
  expect_has(with_volcano(kTwoQueues + reclaim, "submit b; explain c", files),
             "starts it, and evicts 1 (b)");
}

// reclaimForTask passes over queues that are not reclaimable, and pods that are not preemptable.
TEST(VolcanoReclaim, SparesWhatIsMarked) {
  const std::string reclaim = scheduler_with("reclaim", kBasics, "{name: proportion}");
  EXPECT_EQ(
      pods_after(volcano("Queue", "x", "reclaimable: false") + volcano("Queue", "y", "") + reclaim,
                 "submit b; submit c", {gang("x", 12, 2), gang("y", 4, 4)}),
      "12, 0");
  EXPECT_EQ(pods_after(kTwoQueues + reclaim, "submit b; submit c",
                       {gang("x", 12, 2, "1", "", "annotations: {volcano.sh/preemptable: 'false'}"),
                        gang("y", 4, 4)}),
            "12, 0");
}

// Session.Reclaimable: a tier that gives up nothing leaves it to the next. Beside gang, proportion
// cannot break a gang; in a later tier it can.
TEST(VolcanoReclaim, BreaksAGangOnlyFromALaterTier) {
  const std::vector<std::string> files = {gang("x", 12, 12), gang("y", 2, 2)};
  EXPECT_EQ(pods_after(kTwoQueues + scheduler_with("reclaim", kBasics + ", {name: proportion}", ""),
                       "submit b; submit c", files),
            "12, 0");
  EXPECT_EQ(pods_after(kTwoQueues + scheduler_with("reclaim", kBasics, "{name: proportion}"),
                       "submit b; submit c", files),
            "0, 2");
}

// capacity's Allocatable heeds only the capability, and its Preemptive what is deserved: y may
// reclaim for 4 cpus, but not for 5.
TEST(VolcanoCapacity, LendsWhatIsDeservedAndTakesItBack) {
  const std::string objects = volcano("Queue", "x", "deserved: {cpu: 8}") +
                              volcano("Queue", "y", "deserved: {cpu: 4}") +
                              scheduler_with("reclaim", kBasics + ", {name: capacity}", "");
  const std::vector<std::string> files = {gang("x", 12, 1), gang("y", 4, 4), gang("y", 5, 5)};
  EXPECT_EQ(pods_after(objects, "submit b; submit c", files), "8, 4");
  EXPECT_EQ(pods_after(objects, "submit b; submit d", files), "12, 0");
  const std::string output = with_volcano(objects, "explain b; submit b; quota", files);
  expect_has(output, "starts it by borrowing");
  expect_has(output, "|- x     -       cpu             8    12         4     0    12  1.500");
  expect_has(output, "`- y     -       cpu             4     0         0     4    12  0.000");
}

// checkQueueAllocatableHierarchically: the parent's capability of 6 binds both, and it takes no
// job.
TEST(VolcanoCapacity, HoldsEachLevelOfAHierarchy) {
  const std::string queues = volcano("Queue", "lab", "capability: {cpu: 6}") +
                             volcano("Queue", "x", "parent: lab") +
                             volcano("Queue", "y", "parent: lab");
  const std::string objects =
      queues + scheduler_with("backfill", kBasics, "{name: capacity, enableHierarchy: true}");
  const std::vector<std::string> files = {gang("x", 4, 4), gang("y", 4, 1), gang("lab", 1, 1),
                                          gang("y", 4, 4)};
  EXPECT_EQ(pods_after(objects, "submit b; submit c", files), "4, 2");
  expect_has(with_volcano(objects, "submit b; explain e", files), "queue 'lab' has 2 left of 6");
  expect_has(with_volcano(objects, "submit d", files), "it has queues below it");
  EXPECT_EQ(pods_after(queues, "submit b; submit c", files), "4, 4");
  expect_has(with_volcano(queues, "quota", files), "parent has no effect");
}

// capacity's VictimQueueOrderFn: of two that borrow, the nearer in the tree gives way first.
TEST(VolcanoCapacity, ReclaimsFromTheNearestQueue) {
  const std::string objects =
      volcano("Queue", "lab", "deserved: {cpu: 8}") +
      volcano("Queue", "x", "parent: lab, deserved: {cpu: 7}") +
      volcano("Queue", "y", "parent: lab, deserved: {cpu: 1}") +
      volcano("Queue", "z", "deserved: {cpu: 1}") +
      scheduler_with("gangreclaim", kBasics + ", {name: capacity, enableHierarchy: true}", "");
  EXPECT_EQ(pods_after(objects, "submit b; submit c; submit d",
                       {gang("y", 4, 1), gang("z", 8, 1), gang("x", 2, 2)}),
            "2, 8, 2");
}

// priority's Preemptable, within one queue. The job beyond its quorum loses what the other needs.
TEST(VolcanoPreempt, TakesSparePodsOfLowerPriority) {
  const std::string objects = kTwoQueues + scheduler_with("preempt", kBasics, "{name: proportion}");
  const std::vector<std::string> files = {gang("x", 12, 8), gang("x", 3, 3), gang("y", 3, 3)};
  EXPECT_EQ(pods_after(objects, "submit b; submit c --priority 1", files), "9, 3");
  EXPECT_EQ(pods_after(objects, "submit b; submit c", files), "12, 0");
  EXPECT_EQ(pods_after(objects, "submit b; submit d --priority 1", files), "12, 0");
}

// SortBundlesForPreempt: the 2 spare pods are too few for 4, so the gang of the lowest priority
// goes whole. `preempt` would not break it. Without `enqueue`'s limits, as no plugin sets any.
TEST(VolcanoGangPreempt, TakesSparePodsAndThenWholeGangs) {
  const std::vector<std::string> files = {gang("x", 6, 6), gang("x", 6, 4), gang("x", 2, 2),
                                          gang("x", 7, 7)};
  const auto under = [&](Text action, Text last) {
    return pods_after(kTwoQueues + scheduler_with(action, kBasics, ""),
                      "submit b; submit c --priority 1; submit " + last + " --priority 2", files);
  };
  EXPECT_EQ(under("gangpreempt", "d"), "6, 4, 2");
  EXPECT_EQ(under("gangpreempt", "e"), "0, 5, 7");
  EXPECT_EQ(under("preempt", "e"), "6, 6, 0");
}

// A gang of 8 cpus needs both nodes of the zone a, which are one HyperNode of tier 1.
TEST(VolcanoPodGroups, TakeNoPriorityFromKueuesClassOfTheSameName) {
  const auto pods_beside = [](Text own, Text kueues) {
    std::string dump = volcano("PodGroup", "held", "queue: x, minMember: 1, priorityClassName: p");
    for (const std::string name : {"a1", "a2", "b1"}) {
      dump += pod(cpus("4") + ", schedulerName: volcano, nodeName: " + name,
                  "name: " + name + ", annotations: {scheduling.k8s.io/group-name: held}");
    }
    const std::string objects =
        kTwoQueues + scheduler_with("preempt", kBasics, "{name: predicates}") +
        priority_class("p", "value: " + own) + priority_class("middle", "value: 5") +
        object("kueue.x-k8s.io/v1beta2", "WorkloadPriorityClass", "name: p", "value: " + kueues);
    return pods_after(objects, "submit b", {gang("x", 1, 1, "4", "priorityClassName: middle, ")},
                      dump);
  };
  EXPECT_EQ(pods_beside("9", "1"), "0");
  EXPECT_EQ(pods_beside("1", "9"), "1");
}

TEST(VolcanoHyperNodes, KeepAGangWithinItsTier) {
  const auto hyper_node = [](Text name, Text spec) {
    return object("topology.volcano.sh/v1alpha1", "HyperNode", "name: " + name,
                  "spec: {" + spec + "}");
  };
  const std::string leaves =
      hyper_node("s0",
                 "tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: '^a\\d'}}}]") +
      hyper_node(
          "s1",
          "tier: 1, members: [{type: Node, selector: {labelMatch: {matchLabels: {zone: b}}}}]");
  const std::string objects =
      kTwoQueues + leaves +
      hyper_node("top",
                 "tier: 2, tierName: spine, members: [{type: HyperNode, selector: {exactMatch: "
                 "{name: s0}}}, {type: HyperNode, selector: {exactMatch: {name: s1}}}]");
  const auto within = [](Text tier) {
    return gang("x", 12, 8, "1", "networkTopology: {mode: hard, " + tier + "}, ");
  };
  EXPECT_EQ(pods_after(objects, "submit b", {within("highestTierAllowed: 1")}), "8");
  EXPECT_EQ(pods_after(objects, "submit b", {within("highestTierAllowed: 2")}), "12");
  EXPECT_EQ(pods_after(objects, "submit b", {within("highestTierName: spine")}), "12");
  expect_has(
      with_volcano(
          leaves +
              hyper_node("s2",
                         "tier: 1, members: [{type: Node, selector: {exactMatch: {name: b1}}}]"),
          "show", {}),
      "a:3: 'b1' is a member of the HyperNode 's1' too");
}

// The PodGroup gives the queue and the quorum of its running pods, of which one is to spare.
TEST(VolcanoDump, HasPodsThatUseTheirQueueAndCanBeReclaimed) {
  std::string dump = volcano("PodGroup", "old", "queue: x, minMember: 2");
  const auto on = [](Text node) {
    return pod(cpus("4") + ", nodeName: " + node,
               "name: on-" + node + ", annotations: {scheduling.k8s.io/group-name: old}");
  };
  dump += on("a1") + on("a2") + on("b1");
  const std::string objects =
      kTwoQueues + scheduler_with("reclaim", kBasics + ", {name: proportion}", "");
  const std::string output =
      with_volcano(objects, "submit b; submit c", {gang("y", 4, 4), gang("y", 1, 1)}, dump);
  EXPECT_EQ(picked(output, "was evicted", "(", ")"), "default/on-a1");
  EXPECT_EQ(starts_in(output), "0: job 4");
}

TEST(VolcanoResize, SetsWhatAGangWants) {
  const std::string objects = volcano("Queue", "x", "capability: {cpu: 6}");
  EXPECT_EQ(pods_after(objects, "submit b; resize 1 3; submit c --runtime 5; advance 9",
                       {gang("x", 8, 2), gang("x", 3, 3)}),
            "3, 0");
  EXPECT_EQ(pods_after(objects, "submit b; resize 1 3; submit c --runtime 5; resize 1 5; advance 9",
                       {gang("x", 8, 2), gang("x", 3, 3)}),
            "5, 0");
}

TEST(VolcanoObjects, AreRefusedOrDoubted) {
  const std::pair<std::string, std::string> cases[] = {
      {volcano("Queue", "x", "parent: y") + volcano("Queue", "y", "parent: x"),
       "ERROR: a:1: the Queue's parents form a cycle"},
      {volcano("Queue", "x", "parent: y"), "ERROR: a:1: its parent, the Queue 'y', was not given"},
      {volcano("Queue", "x", "deserved: {cpu: -1}"), "ERROR: a:1: "},
      {kTwoQueues + scheduler_with("backfill", kBasics, "{name: sla}"),
       "b: unknown\n  a:3: volcano-scheduler.conf:1: the plugin 'sla' is not modelled"},
      {volcano("Queue", "x", "affinity: {nodeGroupAffinity: {}}"), "b: unknown\n"},
  };
  for (const auto& [objects, answer] : cases) {
    expect_has(with_volcano(objects, "explain b", {gang("x", 1, 1)}), answer);
  }
}

}  // namespace
}  // namespace rq::test
