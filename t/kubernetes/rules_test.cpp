// The rules that depend on other pods and objects, for one pod and within a gang.
#include <random>

#include "kube/device_selector.hpp"
#include "t/kubernetes/session.hpp"

namespace rq::test {
namespace {

std::string with_port(Text port) { return "containers: [{name: c, ports: [{" + port + "}]}]"; }

TEST(HostPorts, ClashByNumberProtocolAndAddress) {
  const std::string there = pod(with_port("hostPort: 80, hostIP: 10.0.0.1") + ", nodeName: a1");
  EXPECT_EQ(candidates_of(pod(with_port("hostPort: 80")), there), "a2 b1");
  EXPECT_EQ(candidates_of(pod(with_port("containerPort: 80") + ", hostNetwork: y"), there),
            "a2 b1");
  for (const char* other : {"hostPort: 81", "hostPort: 80, protocol: UDP", "containerPort: 80",
                            "hostPort: 80, hostIP: 10.0.0.2"}) {
    EXPECT_EQ(candidates_of(pod(with_port(other)), there), "a1 a2 b1") << other;
  }
  EXPECT_EQ(checked(deployment("d", 5, with_port("hostPort: 80")), there),
            "default/d: 2 of 5 pods; 3 find no node (3 with the host port 80/TCP in use)");
}

TEST(PodAffinity, HoldsInBothDirections) {
  const std::string db = app_pod("db", apart("web", "host") + cpus("1") + ", nodeName: a1");
  EXPECT_EQ(candidates_of(app_pod("x", near("db", "zone") + cpus("1")), db), "a1 a2");
  EXPECT_EQ(candidates_of(app_pod("x", apart("db", "zone") + cpus("1")), db), "b1");
  EXPECT_EQ(candidates_of(app_pod("web", cpus("1")), db), "a2 b1");
  EXPECT_EQ(candidates_of(app_pod("web", cpus("1"), "name: p, namespace: other"), db), "a1 a2 b1");
  EXPECT_EQ(candidates_of(app_pod("x", near("y", "zone") + cpus("1"))), "");
  EXPECT_EQ(candidates_of(app_pod("x", near("x", "zone") + cpus("1"))), "a1 a2 b1");
}

TEST(PodAffinity, FollowsBookingsAndCancels) {
  const std::vector files = {app_pod("x", cpus("1")), app_pod("y", apart("x", "zone") + cpus("1"))};
  expect_has(session("-P low --json", "match allocate a; candidates b", files, three_nodes()),
             R"({"nodes": ["b1"])");
  expect_has(on_three("", "match allocate a; cancel 1; candidates b", files), " a1 a2 b1");
  // The pods keep their labels when the graph is made anew.
  const std::string grown = session(
      "-P low", "match allocate a; add-nodes 1 --like a2; candidates b", files, three_nodes());
  EXPECT_TRUE(grown.ends_with("\na2-new-1\nb1\n")) << grown;
}

TEST(PodAffinity, KnowsWhichSetOfAGangWentWhere) {
  const std::string gang = app_pod("x", cpus("1") + ", nodeSelector: {host: a1}", "name: x") +
                           app_pod("y", cpus("1") + ", nodeSelector: {host: b1}", "name: y");
  for (const std::string book : {"match allocate a", "submit a"}) {
    const std::string output =
        on_three("", book + "; candidates b", {gang, pod(near("y", "host") + cpus("1"))});
    EXPECT_TRUE(output.ends_with(" b1") && !output.ends_with("a2 b1")) << output;
  }
}

TEST(PodAffinity, AGangBeginsWhereItCanEnd) {
  const std::string gang = job("parallelism: 2, " + of_app("j", near("j", "zone") + cpus("4")),
                               "name: j, labels: {kueue.x-k8s.io/queue-name: default}");
  for (const std::string policy : {"low", "high"}) {
    expect_has(session("--json -P " + policy, "match allocate a", {gang}, three_nodes()),
               R"("nodes": ["a1", "a2"])");
  }
}

TEST(PodAffinity, SetsThatKeepApartAreTriedInOtherOrders) {
  const auto member = [](Text name, Text more) {
    return app_pod("g", more + apart("g", "host") + cpus("1"), "name: " + name);
  };
  const std::string gang = member("any", "") + member("zone", "nodeSelector: {zone: a}, ") +
                           member("host", "nodeSelector: {host: a1}, ");
  expect_has(session("-P low", "explain a", {gang}, three_nodes()), "a: fits now");
  expect_has(
      on_three("", "explain a", {gang + member("fourth", "tolerations: [{operator: Exists}], ")}),
      "a: can never fit");
}

TEST(PodAffinity, WaitsInAQueueForThePodThatRepelsIt) {
  const std::string all = job(
      "parallelism: 3, activeDeadlineSeconds: 60, " + of_app("j", apart("j", "host") + cpus("1")),
      "name: j, labels: {kueue.x-k8s.io/queue-name: default}");
  EXPECT_EQ(
      starts_in(session("", "submit a; submit a; submit a; advance --idle", {all}, three_nodes())),
      "0: job 1, 60: job 2, 120: job 3");
  expect_has(on_three("", "match allocate a; explain a", {all}),
             "a: fits from time 60   in the way: job 1");
}

TEST(PodAffinity, NamesThePodInTheWayThoughItIsOnAnotherNode) {
  const std::string there =
      app_pod("db", cpus("1") + ", nodeName: a1", "name: db") + running("other", "a2", "cpu: 1");
  expect_has(on_three(there, "explain a",
                      {pod(apart("db", "zone") + cpus("1") + ", nodeSelector: {host: a2}")}),
             "does not fit beside the running pods   in the way: job 1 (default/db) ");
}

TEST(TopologySpread, CountsTheDomainsThatItsPoliciesLeave) {
  const std::string there = app_pod("d", cpus("1") + ", nodeName: a1");
  const std::string in_a = "nodeSelector: {zone: a}, ";
  EXPECT_EQ(candidates_of(app_pod("d", spread("d", "zone") + cpus("1")), there), "b1");
  EXPECT_EQ(candidates_of(app_pod("e", spread("d", "zone") + cpus("1")), there), "a1 a2 b1");
  EXPECT_EQ(candidates_of(app_pod("d", in_a + spread("d", "zone") + cpus("1")), there), "a1 a2");
  EXPECT_EQ(candidates_of(app_pod("d", in_a + spread("d", "zone", "nodeAffinityPolicy: Ignore, ") +
                                           cpus("1")),
                          there),
            "");
  expect_has(checked(deployment("d", 9, spread("d", "zone") + cpus("2"))), "5 of 9 pods");
  expect_has(checked(deployment("d", 9, spread("d", "zone", "minDomains: 3, ") + cpus("2"))),
             "2 of 9 pods");
}

TEST(TopologySpread, HonorsTheTaintOfACordonAndNotTheCordon) {
  const std::string replicas =
      deployment("d", 9, spread("d", "zone", "nodeTaintsPolicy: Honor, ") + cpus("2"));
  const auto cordoned = [](Text taints) {
    return node("c1", "cpu: 4, pods: 9", "zone: c",
                "unschedulable: true, taints: [" + taints + "]");
  };
  expect_has(checked(replicas, cordoned("")), "2 of 9 pods");
  expect_has(
      checked(replicas, cordoned("{key: node.kubernetes.io/unschedulable, effect: NoSchedule}")),
      "5 of 9 pods");
}

std::string storage_class(Text provisioner, Text more = "volumeBindingMode: WaitForFirstConsumer") {
  return object("storage.k8s.io/v1", "StorageClass", "name: s",
                "provisioner: " + provisioner + ", " + more);
}

const char* const kClaimSpec =
    "spec: {storageClassName: s, accessModes: [ReadWriteOnce], resources: {requests: {storage: "
    "1Gi}}";

std::string volume_claim(Text name, Text more = "") {
  return object("v1", "PersistentVolumeClaim", "name: " + name, kClaimSpec + more + "}");
}

std::string volume_on(Text host, Text more = "") {
  return object(
      "v1", "PersistentVolume", "name: on-" + host,
      "spec: {storageClassName: s, accessModes: [ReadWriteOnce], capacity: {storage: 2Gi}, " +
          more +
          "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: host, "
          "operator: In, values: [" +
          host + "]}]}]}}}");
}

std::string stateful_set(int replicas) {
  return object("apps/v1", "StatefulSet", "name: db",
                "spec: {replicas: " + std::to_string(replicas) + ", " + of_app("db", cpus("1")) +
                    ", volumeClaimTemplates: [{metadata: {name: data}, " + kClaimSpec + "}}]}");
}

TEST(Volumes, EachWaitingClaimNeedsItsOwn) {
  const std::string local =
      storage_class("kubernetes.io/no-provisioner") + volume_on("a2") + volume_on("b1");
  EXPECT_EQ(checked(stateful_set(3), local),
            "default/db: 2 of 3 pods; 1 finds no node (3 with no volume for its own claim)");
  // Pods that share a claim follow the first.
  expect_has(checked(volume_claim("c") + deployment("d", 9, mounting("c") + cpus("1")), local),
             "4 of 9 pods");
}

TEST(Volumes, AStatefulSetReturnsToTheVolumesThatItHad) {
  const std::string left =
      storage_class("disk") + volume_on("b1") + volume_claim("data-db-0", ", volumeName: on-b1");
  EXPECT_EQ(candidates_of(stateful_set(1), left), "b1");
  expect_has(checked(stateful_set(3), left + running("full", "b1", "cpu: 4")), "0 of 3 pods");
}

TEST(Volumes, CountAgainstANodesLimit) {
  std::string limited = storage_class("disk");
  for (const std::string host : {"a1", "a2", "b1"}) {
    limited += object("storage.k8s.io/v1", "CSINode", "name: " + host,
                      "spec: {drivers: [{name: disk, allocatable: {count: 2}}]}");
  }
  EXPECT_EQ(checked(stateful_set(9), limited),
            "default/db: 6 of 9 pods; 3 find no node (3 at the limit of volumes for disk)");
  expect_has(on_three(limited, "add-nodes 1 --like b1; check a", {stateful_set(9)}), "8 of 9 pods");
}

TEST(Volumes, AClaimThatWasNotLoadedIsUnknownToEveryCommand) {
  const std::string user = pod(mounting("c") + cpus("1"));
  for (const char* command : {"explain", "candidates", "match allocate", "match satisfiability",
                              "check", "fill", "submit"}) {
    const std::string output = on_three("", command + std::string(" a"), {user});
    expect_has(output, "`kubectl get persistentvolumeclaims -A -o json`");
    expect_has(output, "nknown");
  }
  expect_has(on_three("", "match allocate a; stat", {user}), "Use of pods: 0 of");
  // What is left out could only take room away.
  expect_has(on_three("", "explain a", {pod(mounting("c") + cpus("5"))}), "can never fit");
  expect_has(on_three(volume_claim("other"), "explain a", {user}),
             "3 ruled out, since there is no PersistentVolumeClaim default/c");
}

TEST(LimitRange, GivesDefaultsAndRefusesWhatIsOutOfBounds) {
  const auto range = [](Text limits) {
    return object("v1", "LimitRange", "name: l", "spec: {limits: [{" + limits + "}]}");
  };
  const std::string bare = deployment("d", 27, "containers: [{name: c}]");
  expect_has(checked(bare, range("type: Container, max: {cpu: 2}")), "6 of 27 pods; 21 lack cpu");
  expect_has(checked(range("type: Container, default: {cpu: 2}, defaultRequest: {cpu: 1}") + bare),
             "12 of 27 pods");
  expect_has(checked(pod(cpus("3")), range("type: Pod, max: {cpu: 2}")),
             "3 ruled out by the LimitRange l (it wants a limit of at most 2 cpu for each pod)");
}

TEST(ResourceQuota, CountsWhatIsBookedAndWhatHasGone) {
  const auto quota = [](Text more) {
    return object("v1", "ResourceQuota", "name: q", "spec: {hard: {cpu: 5}" + more);
  };
  const std::string there = running("x", "a1", "cpu: 2");
  const std::string many = deployment("d", 9, cpus("1"));
  EXPECT_EQ(checked(many, there + quota("}")),
            "default/d: 3 of 9 pods; 6 find no node (3 ruled out by the ResourceQuota q (0 of cpu "
            "left))");
  expect_has(checked(many, there + quota("}, status: {used: {cpu: 3}}")), "2 of 9");
  expect_has(on_three(there + quota("}, status: {used: {cpu: 3}}"), "cancel 1; check a", {many}),
             "4 of 9");
  expect_has(checked(many, there + quota(", scopes: [Terminating]}")), "9 of 9");
  expect_has(checked(pod("containers: [{name: c}]"), quota("}")),
             "each container must state requests.cpu");
}

std::string with_devices(Text selector) {
  const auto slice = [](Text host, Text devices) {
    return object("resource.k8s.io/v1", "ResourceSlice", "name: " + host,
                  "spec: {driver: d, nodeName: " + host + ", pool: {name: " + host +
                      "}, devices: [" + devices + "]}");
  };
  const auto device = [](Text name, Text size) {
    return "{name: " + name + ", attributes: {size: {int: " + size + "}}}";
  };
  const std::string asked =
      "devices: {requests: [{name: r, exactly: {deviceClassName: any, selectors: [{cel: "
      "{expression: '" +
      selector + "'}}]}}]}";
  return object("resource.k8s.io/v1", "DeviceClass", "name: any", "spec: {}") +
         slice("a1", device("x", "1") + ", " + device("y", "2")) + slice("b1", device("z", "3")) +
         object("resource.k8s.io/v1", "ResourceClaimTemplate", "name: each",
                "spec: {spec: {" + asked + "}}") +
         object("resource.k8s.io/v1", "ResourceClaim", "name: shared", "spec: {" + asked + "}");
}

TEST(Devices, GoToOnePodEachUnlessTheClaimIsShared) {
  const std::string large = with_devices(R"(device.attributes["d"].size > 1)");
  const std::string each = deployment(
      "d", 9, "resourceClaims: [{name: c, resourceClaimTemplateName: each}], " + cpus("1"));
  EXPECT_EQ(candidates_of(each, large), "a1 b1");
  expect_has(checked(each, large), "2 of 9 pods");
  expect_has(on_three(large, "match allocate a; cancel 1; check a", {each}), "2 of 9 pods");
  expect_has(
      checked(deployment("d", 9,
                         "resourceClaims: [{name: c, resourceClaimName: shared}], " + cpus("1")),
              large),
      "4 of 9 pods");
  expect_has(checked(each, with_devices("[1].all(n, n > 0)")), "unknown; a:1: the device selector");
  expect_has(checked(each), "kubectl get resourceclaimtemplates");
}

TEST(DeviceSelector, FollowsCel) {
  const kube::Device device{"id",
                            "d",
                            {{"d/model", std::string("a100")},
                             {"d/n", std::int64_t{2}},
                             {"d/v", kube::SemanticVersion{1, 10, 0}}},
                            {{"d/memory", kube::Quantity::parse("40Gi")}}};
  const auto verdict = [&](Text text) {
    const kube::DeviceSelector selector(text);
    if (!selector.is_understood()) return "beyond";
    const std::optional<bool> selects = selector.selects(device);
    return !selects ? "fails" : *selects ? "yes" : "no";
  };
  const std::string of = "device.attributes['d']";
  std::string nested = std::string(60, '(') + "true";
  for (int i = 0; i < 60; ++i) nested += " in [false, true])";
  const std::pair<std::string, std::string> cases[] = {
      {"device.driver == \"d\" && " + of + ".n >= 2", "yes"},
      {"true || false && false", "yes"},
      {"!(" + of + "['n'] in [1, -2]) && " + of + ".model.startsWith('a1')", "yes"},
      {"device.capacity['d'].memory.compareTo(quantity('41G')) < 0", "no"},
      {of + ".v.isGreaterThan(semver('1.9.0'))", "yes"},
      {of + ".absent == 1", "fails"},
      {of + ".absent == 1 && false", "no"},
      {"has(" + of + ".absent)", "no"},
      {of + ".n in ['x', 2]", "yes"},
      {of + ".n in ['x', 3]", "fails"},
      {nested, "yes"},
      {of + ".n", "fails"},
      {of + ".n + 1 == 3", "beyond"},
      {of + ".n == 2.5", "beyond"},
      {"quantity('1GB') == 1", "beyond"},
      {"device.driver == 'd", "beyond"},
      {"", "beyond"},
      {std::string(5000, '('), "beyond"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(verdict(text), expected) << text;
}

TEST(DaemonSets, BelongToTheEmptyCluster) {
  std::string daemons;
  for (const std::string host : {"a1", "a2", "b1"}) {
    daemons += pod(cpus("100m") + ", nodeName: " + host,
                   "name: " + host + ", ownerReferences: [{kind: DaemonSet, name: logs}]");
  }
  expect_has(on_three(daemons, "explain a", {pod(cpus("4"))}), "a: can never fit");
  expect_has(on_three(daemons, "match satisfiability a", {pod(cpus("4"))}), "Unsatisfiable");
  expect_has(on_three(daemons, "submit a", {pod(cpus("4"))}), "it can never run");
  expect_has(on_three(daemons + running("x", "b1", "cpu: 1"), "explain a",
                      {pod(cpus("3900m") + ", nodeSelector: {zone: b}")}),
             "in the way: job 4 (default/x) ");
}

TEST(ExtendedResourceToleration, IsNamedWhereItWouldOpenANode) {
  const std::string nodes = node("g", "nvidia.com/gpu: 1, pods: 9", "",
                                 "taints: [{key: nvidia.com/gpu, effect: NoSchedule}]");
  const std::vector files = {pod(asking("nvidia.com/gpu: 1"))};
  expect_has(session("", "candidates a", files, nodes),
             "--enable-admission-plugins ExtendedResourceToleration");
  EXPECT_EQ(session("--enable-admission-plugins ExtendedResourceToleration", "candidates a", files,
                    nodes),
            "g\n");
  EXPECT_EQ(session("", "candidates a", files), "");
}

TEST(Preemption, TakesTheLeastThatWillDoAndSparesBudgets) {
  const auto ranked = [](Text name, Text host, Text cpu, Text priority) {
    return app_pod(name, cpus(cpu) + ", nodeName: " + host + ", priority: " + priority,
                   "name: " + name);
  };
  const std::string full = ranked("least", "a1", "4", "1") + ranked("small", "a2", "1", "2") +
                           ranked("large", "a2", "3", "2") + ranked("top", "b1", "4", "9");
  const std::string budget =
      object("policy/v1", "PodDisruptionBudget", "name: b",
             "spec: {minAvailable: 1, selector: {matchLabels: {app: least}}}");
  const std::string urgent = cpus("3") + ", priority: 5";
  expect_has(on_three(full, "explain a", {pod(urgent)}),
             "it would evict default/least (from a1)  ");
  expect_has(on_three(full + budget, "explain a", {pod(urgent)}),
             "it would evict default/large (from a2)  ");
  expect_has(checked(deployment("d", 2, urgent), full + budget),
             "it would evict default/large (from a2) and default/least (from a1, against the "
             "disruption budget default/b)");
  for (const std::string& hopeless :
       {deployment("d", 3, urgent), pod(urgent + ", preemptionPolicy: Never")}) {
    EXPECT_EQ(checked(hopeless, full).find("evict"), std::string::npos);
  }
}

/// However a Deployment's pods are booked, and whatever was tried before, they come to as many.
TEST(Rules, GiveEveryCommandTheSameCount) {
  for (unsigned seed = 1; seed <= 25; ++seed) {
    std::mt19937 chance(seed);
    const auto pick = [&](const std::vector<std::string>& items) {
      return items[chance() % items.size()];
    };
    const auto rule = [&] {
      const std::string app = pick({"d", "d", "e"});
      const std::string label = pick({"zone", "host"});
      return pick({"", apart(app, label), spread(app, label), near("e", label)}) +
             cpus(pick({"1", "2"}));
    };
    std::string dump = three_nodes();
    for (const std::string name : {"x", "y"}) {
      dump += app_pod(pick({"d", "e"}), rule() + ", nodeName: " + pick({"a1", "a2", "b1"}),
                      "name: " + name);
    }
    const std::string spec = rule();
    const std::vector files = {deployment("d", 20, spec), app_pod("d", spec),
                               deployment("e", 2, rule())};
    const auto pods_after = [&](Text script) {
      const std::string output =
          session("", "check c; explain c; drain --each; " + script + "; stat", files, dump);
      const std::string used = picked(output, "Use of pods", "pods: ", " of");
      return output.find("can never run") != std::string::npos ? 0 : std::stoi(used) - 2;
    };
    const int placed =
        std::stoi(picked(session("", "check a", files, dump), "default/d:", ": ", " of"));
    for (const char* script : {"match allocate a", "fill b", "submit a"}) {
      EXPECT_EQ(pods_after(script), placed) << script << ", seed " << seed;
    }
  }
}

}  // namespace
}  // namespace rq::test
