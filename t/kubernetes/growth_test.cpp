// What node groups add to `explain` and `check`, and `plan` on manifests.
#include "t/kubernetes/session.hpp"

namespace rq::test {
namespace {

/// The pool `cpu` has a node of 4 cpus in each of two zones, and a DaemonSet takes 1 on each. The
/// pool `gpu` has one tainted node with 2 gpus.
std::string pooled_nodes() {
  const auto in_zone = [](Text name, Text zone) {
    return node(name, "cpu: 4, memory: 8Gi, pods: 9",
                "eks.amazonaws.com/nodegroup: cpu, topology.kubernetes.io/zone: " + zone) +
           pod(cpus("1") + ", nodeName: " + name,
               "name: d-" + name +
                   ", ownerReferences: [{kind: DaemonSet, name: d, controller: true}]");
  };
  return in_zone("c1", "east") + in_zone("c2", "west") +
         node("g1", "cpu: 8, memory: 8Gi, pods: 9, nvidia.com/gpu: 2",
              "eks.amazonaws.com/nodegroup: gpu, topology.kubernetes.io/zone: east",
              "taints: [{key: gpu, effect: NoSchedule}]");
}

/// The manifest is `a`. The output ends with the exit status.
std::string with_groups(Text script, Text manifest,
                        Text groups = "{name: cpu, max: 6}, {name: gpu, max: 3}") {
  scratch_file("a", manifest);
  scratch_file("groups", "node-groups: [" + groups + "]");
  return run_shell("cd '" + scratch_path("") + "' && cat | resource-query -L - " +
                       (groups.empty() ? "" : "--queues groups") + " -e '" + script +
                       "' 2>&1; echo status $?",
                   pooled_nodes())
      .out;
}

std::string on_gpus(int replicas) {
  return deployment("g", replicas,
                    "tolerations: [{key: gpu, operator: Exists}], " + asking("nvidia.com/gpu: 2"));
}

TEST(Growth, SaysHowManyMoreNodesOfWhichGroup) {
  expect_has(with_groups("check a", on_gpus(3)), "  fits after 2 more nodes of gpu\nstatus 2");
  expect_has(with_groups("check a --autoscale", on_gpus(3)), "status 0");
  expect_has(with_groups("check a --json", on_gpus(3)),
             R"("growth": {"fits": true, "add": {"gpu": 2})");
  expect_has(with_groups("check a --autoscale", on_gpus(4)),
             "not even at the greatest size of each node group\nstatus 2");
  EXPECT_EQ(with_groups("check a", on_gpus(1)), "default/g: 1 of 1 pod\nstatus 0\n");
}

TEST(Growth, CountsTaintsAndDaemonSetsOnNewNodes) {
  expect_has(with_groups("check a", deployment("a", 13, cpus("1"))), "after 3 more nodes of cpu\n");
  expect_has(with_groups("explain a", pod(cpus("4"))), "not even at the greatest size");
}

TEST(Growth, MixesGroupsForAGang) {
  const std::string gang = ray_cluster(
      ray_groups(workers("c", "replicas: 3, minReplicas: 3, maxReplicas: 3", "cpu: 3") +
                 ", {groupName: g, replicas: 2, minReplicas: 2, maxReplicas: 2, template: {spec: {"
                 "tolerations: [{key: gpu, operator: Exists}], " +
                 asking("nvidia.com/gpu: 2") + "}}}"));
  expect_has(with_groups("explain a", gang), "after 2 more nodes of cpu and 1 more node of gpu\n");
}

TEST(Growth, IsUnknownForAPoolWhoseLimitIs) {
  expect_has(with_groups("check a --autoscale", on_gpus(9), ""),
             "fits after 8 more nodes of gpu, if it may grow so far\nstatus 3");
  expect_has(with_groups("check a --autoscale", on_gpus(2), "{name: gpu, max: 9, price: 5}"),
             "status 2");
}

TEST(PlanForManifests, GivesTheFewestNodesOnWhichCheckPasses) {
  for (const int replicas : {7, 12, 13}) {
    const std::string manifest = deployment("a", replicas, cpus("1"));
    const int more = (replicas + 2) / 3 - 2;
    expect_has(with_groups("plan a", manifest, ""),
               "Answer: " + std::to_string(more) + " more node");
    const auto status_with = [&](int nodes) {
      const std::string add = "add-nodes " + std::to_string(nodes) + " --like c1; ";
      return picked(with_groups((nodes > 0 ? add : "") + "check a", manifest, ""), "status", " ",
                    "\n");
    };
    EXPECT_EQ(status_with(more) + status_with(more - 1), "02");
  }
}

TEST(PlanForManifests, CanLoseAnyNodeOrZone) {
  const std::string nine = deployment("a", 9, cpus("1"));
  expect_has(with_groups("plan a", nine), "Answer: 1 more node of cpu\n");
  const std::string node_lost = with_groups("plan a --lose node", nine);
  expect_has(node_lost, "Answer: 2 more nodes of cpu\n");
  expect_has(with_groups("plan a --lose zone", nine), "Answer: 4 more nodes of cpu\n");
  const std::string too_many = with_groups("plan a --lose zone", deployment("a", 10, cpus("1")));
  expect_has(too_many, "without east, default/a has 9 of 10 pods.\nThe `max` of cpu allows 4 more");
  expect_has(too_many, "status 2");
}

TEST(PlanForManifests, ChoosesByPriceWithoutAnyCluster) {
  const auto answer = [](Text large_price) {
    const std::string path = scratch_file("a", deployment("a", 10, cpus("3")));
    return run_program("-e 'plan " + path + " --add name=s,cores=4,price=1 " +
                       "--add name=l,cores=12,price=" + large_price + "'")
        .out;
  };
  expect_has(answer("3.5"), "Answer: 2 nodes of s and 2 of l, for 9\n");
  expect_has(answer("5"), "Answer: 10 nodes of s, for 10\n");
}

TEST(PlanForManifests, IsUnknownWhereARuleIs) {
  const std::string out = with_groups("plan a", deployment("a", 7, mounting("none") + cpus("1")));
  expect_has(out, "Answer: unknown, but at least 1 more node of cpu\n");
  expect_has(out, "status 3");
}

}  // namespace
}  // namespace rq::test
