// The extender and the copy of the cluster, without HTTP.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "base/split.hpp"
#include "live/follower.hpp"
#include "service/service.hpp"
#include "t/service/objects.hpp"

namespace rq::test {
namespace {

using namespace service;
using namespace std::chrono_literals;
using Pods = std::vector<TestPod>;

constexpr std::string_view kOneZone = R"("kueue.x-k8s.io/podset-required-topology": "zone",)";

Pods gang_of(const std::string& name, const std::vector<int>& cpus) {
  Pods pods;
  pods.reserve(cpus.size());
  for (const int each : cpus) {
    pods.push_back(
        {fmt::format("{}{}", name, pods.size()), each, name, static_cast<int>(cpus.size())});
  }
  return pods;
}

/// One pod of four cpus on each of n0, n1...
Pods fillers(int count) {
  Pods pods(count);
  for (int i = 0; i < count; ++i) {
    pods[i] = TestPod{fmt::format("low{}", i), 4}.on(fmt::format("n{}", i));
  }
  return pods;
}

TestPod nominated(TestPod pod, std::string_view node) {
  pod.status = fmt::format(R"({{"nominatedNodeName": "{}"}})", node);
  return pod;
}

/// Nodes n0, n1... with these cpus, two to a zone.
struct Rig {
  explicit Rig(const std::vector<int>& cpus, const std::string& policy = "low",
               const Pods& listed = {})
      : mirror({{.load = {.allowlist = {}, .topology = {"zone"}}, .settings = {.policy = policy}}},
               60s, log) {
    for (std::size_t i = 0; i < cpus.size(); ++i) {
      const std::string name = fmt::format("n{}", i);
      nodes.read_events(
          event_json("ADDED", node_json(name, cpus[i], fmt::format(R"("zone": "z{}")", i / 2))));
      all += name + ' ';
    }
    show(listed);
    for (const Resource each : {Resource::kNodes, Resource::kPods}) mirror.set_synced(each, true);
  }

  void show(const Pods& some, std::string_view event = "MODIFIED") {
    for (const TestPod& pod : some) pods.read_events(event_json(event, pod.json()));
  }

  /// The node, or the reason.
  std::string filter(const TestPod& pod, std::string_view offered = "") {
    const auto names = split(offered.empty() ? all : offered, " ");
    const std::string reply =
        post("/extender/filter", fmt::format(R"({{"Pod": {}, "Nodes": null, "NodeNames": ["{}"]}})",
                                             pod.json(), fmt::join(names, "\", \"")));
    std::string node = json_at(reply, "NodeNames");
    if (!node.empty()) return node;
    return json_at(reply, fmt::format("FailedAndUnresolvableNodes/{}", names.back()))
        .substr(kRefusalMark.size());
  }

  /// The nodes on which the scheduler may evict, if it proposes each of these bound pods.
  std::string preempt(const TestPod& pod, const Pods& victims) {
    std::vector<std::string> candidates;
    for (const TestPod& victim : victims) {
      candidates.push_back(
          fmt::format(R"("{}": {{"Pods": [{{"UID": "uid-{}"}}]}})", victim.node, victim.name));
    }
    const std::string reply =
        post("/extender/preempt", fmt::format(R"({{"Pod": {}, "NodeNameToMetaVictims": {{{}}}}})",
                                              pod.json(), fmt::join(candidates, ", ")));
    EXPECT_EQ(json_at(reply, "error"), "absent");
    std::string allowed;
    for (const TestPod& victim : victims) {
      if (mentions(reply, "uid-" + victim.name)) allowed += victim.node + ' ';
    }
    return allowed;
  }

  /// The reply's `Error`, if this node alone is offered.
  std::string filter_error(const TestPod& pod, std::string_view node) {
    return json_at(post("/extender/filter",
                        fmt::format(R"({{"Pod": {}, "NodeNames": ["{}"]}})", pod.json(), node)),
                   "Error");
  }

  std::string filter_all(const Pods& some) {
    std::string text;
    for (const TestPod& pod : some) text += (text.empty() ? "" : " ") + filter(pod);
    return text;
  }

  std::string post(const std::string& path, const std::string& body) {
    return service.answer({"POST", path, {}, body}).body;
  }
  std::string get(const std::string& path, std::string_view at) {
    return json_at(service.answer({"GET", path}).body, at);
  }
  int cpus_used() { return std::stoi(get("/v1/stat", "use/core/used")) / 1000; }

  std::string retries(Clock::duration later = 0s) {
    mirror.review(Clock::now() + later);
    std::string names;
    while (const auto retry = mirror.take_retry()) names += retry->name + ' ';
    return names;
  }

  std::string logged;
  Log log{[this](std::string_view text) { logged.append(text) += '\n'; }};
  Mirror mirror;
  Service service{mirror, log};
  WatchStream nodes{Resource::kNodes, mirror};
  WatchStream pods{Resource::kPods, mirror};
  std::string all;
};

TEST(Extender, RefusesMembersUntilTheWatchHasShownAll) {
  Rig rig({4, 4});
  Pods a = gang_of("a", {2, 2, 2});
  rig.show({a[0]});
  EXPECT_EQ(rig.filter(a[0]), "the gang ns/a has 1 of its 3 pods");
  EXPECT_EQ(rig.filter(a[1]), "the watch has yet to show this pod of the gang ns/a");
  a[2].spec = R"("schedulingGates": [{"name": "quota"}],)";
  rig.show({a[2]});
  EXPECT_EQ(rig.filter(a[0]), "the gang ns/a has 1 of its 3 pods");
  rig.show({a[1]});
  EXPECT_EQ(rig.retries(), "");
  EXPECT_EQ(rig.cpus_used(), 0);

  a[2].spec = "";
  rig.show({a[2]});
  EXPECT_EQ(rig.retries(), "ns/a0 ");
  EXPECT_EQ(rig.filter(a[0]), "n0");
  EXPECT_EQ(rig.retries(), "ns/a1 ");
  EXPECT_EQ(rig.cpus_used(), 6);
}

TEST(Extender, RefusesAGangWithoutASize) {
  Rig rig({4});
  const TestPod pod{"a0", 1, "a", 0};
  rig.show({pod});
  EXPECT_TRUE(mentions(rig.filter(pod), "needs its size")) << rig.filter(pod);
}

TEST(Extender, PlacesOneGangWholeAndTheNextWhenItHasGone) {
  Rig rig({4, 4, 4, 4});
  const Pods a = gang_of("a", {4, 4, 4});
  const Pods b = gang_of("b", {4, 4, 4});
  rig.show(a);
  rig.show(b);
  EXPECT_EQ(rig.filter(a[0]), "n0");
  for (const TestPod& pod : b) {
    EXPECT_TRUE(rig.filter(pod).starts_with("the gang ns/b does not fit as a whole: needs"));
  }
  EXPECT_EQ(rig.filter_all(a), "n0 n1 n2");
  EXPECT_EQ(rig.filter_all(a), "n0 n1 n2");
  rig.show({a[0].on("n0"), a[1].on("n1"), a[2].on("n2")});
  EXPECT_EQ(rig.retries(1h), "");
  EXPECT_EQ(rig.cpus_used(), 12);

  rig.show({a[0].on("n0")}, "DELETED");
  EXPECT_EQ(rig.retries(), "");
  rig.show({a[1].on("n1")}, "DELETED");
  EXPECT_EQ(rig.retries(), "ns/b0 ");
  EXPECT_EQ(rig.retries(), "ns/b1 ") << "since the first did not come";
  EXPECT_EQ(rig.filter(b[1]), "n0");
  EXPECT_EQ(rig.retries(), "ns/b2 ");
  EXPECT_EQ(rig.cpus_used(), 16);
}

TEST(Extender, KeepsOtherPodsOffAGangsRoomUntilItExpires) {
  Rig rig({4, 4});
  const Pods a = gang_of("a", {4, 4});
  const TestPod lone{"lone", 4};
  rig.show({a[0], a[1], lone});
  EXPECT_EQ(rig.filter(a[0]), "n0");
  EXPECT_TRUE(rig.filter(lone).starts_with("the pod does not fit"));
  EXPECT_EQ(rig.retries(30s), "");
  EXPECT_EQ(rig.retries(90s), "ns/lone ");
  EXPECT_EQ(rig.cpus_used(), 0);
  EXPECT_EQ(rig.filter(lone), "n0");
}

TEST(Extender, AnOutageDoesNotCountAgainstABooking) {
  Rig rig({4});
  EXPECT_EQ(rig.filter({"p", 3}), "n0");
  rig.mirror.gangs().resume(Clock::now() + 10min);
  rig.retries(10min);
  EXPECT_EQ(rig.cpus_used(), 3);
}

TEST(Extender, ForgetsAPodThatTheWatchNeverShows) {
  Rig rig({4});
  EXPECT_EQ(rig.filter({"ghost", 3}), "n0");
  EXPECT_EQ(rig.cpus_used(), 3);
  EXPECT_EQ(rig.retries(90s), "");
  EXPECT_EQ(rig.cpus_used(), 0);
  EXPECT_TRUE(rig.mirror.cluster().pods().empty());
}

TEST(Extender, PlansAgainIfTheNodeIsNotOffered) {
  Rig rig({4, 4, 4, 4});
  const Pods a = gang_of("a", {4, 4, 3});
  rig.show(a);
  EXPECT_EQ(rig.filter(a[0], "n1 elsewhere"), "n1");
  EXPECT_EQ(rig.filter(a[2], "n3"), "n3");
  EXPECT_TRUE(mentions(rig.filter(a[1], "n1 n3"), "not offered"));
  EXPECT_EQ(rig.cpus_used(), 11) << "a gang that has begun keeps its room";
  EXPECT_EQ(rig.filter(a[1], "n2"), "n2");
  EXPECT_EQ(rig.cpus_used(), 11);

  const Pods b = gang_of("b", {1, 1});
  rig.show(b);
  EXPECT_TRUE(mentions(rig.filter(b[0], "n1"), "not offered"));
  EXPECT_EQ(rig.cpus_used(), 11);
}

TEST(Extender, HeedsEachMembersOwnRules) {
  Rig rig({4, 4, 4});
  Pods a = gang_of("a", {4, 4, 4});
  a[0].spec = R"("nodeSelector": {"zone": "z1"},)";
  a[2].spec = R"("volumes": [{"persistentVolumeClaim": {"claimName": "c"}}],)";
  rig.show(a);
  EXPECT_EQ(rig.filter(a[1]), "n0");
  EXPECT_EQ(rig.filter_all(a), "n2 n0 n1");
  EXPECT_TRUE(mentions(rig.logged, "volumes and devices are not modelled")) << rig.logged;
}

TEST(Extender, PlansTheMembersOfAGangApartIfTheyRepelEachOther) {
  const auto repelling = [](Pods pods) {
    for (auto& pod : pods) {
      pod.spec =
          R"("affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":)"
          R"( [{"labelSelector": {}, "topologyKey": "zone"}]}},)";
    }
    return pods;
  };
  Rig rig({4, 4, 4});
  const Pods three = repelling(gang_of("a", {1, 1, 1}));
  rig.show(three);
  EXPECT_TRUE(mentions(rig.filter(three[0]), "does not fit as a whole"));
  const Pods two = repelling(gang_of("b", {1, 1}));
  rig.show(two);
  EXPECT_EQ(rig.filter_all(two), "n0 n2");
}

TEST(Extender, KeepsAGangInOneZoneAlsoWhenItGrows) {
  Rig rig({4, 2, 4, 4, 9});
  Pods a = gang_of("a", {4, 3});
  a[1].annotations = kOneZone;
  rig.show(a);
  EXPECT_EQ(rig.filter_all(a), "n2 n3");
  const TestPod small{"a2", 1, "a", 3};
  const TestPod large{"a3", 2, "a", 3};
  rig.show({a[0].on("n2"), a[1].on("n3"), small, large});
  EXPECT_TRUE(mentions(rig.filter(large), "does not fit"));
  EXPECT_EQ(rig.filter(small), "n3");

  const TestPod odd{.name = "b0",
                    .gang = "b",
                    .size = 1,
                    .annotations = R"("kueue.x-k8s.io/podset-required-topology": "rack",)"};
  rig.show({odd});
  EXPECT_TRUE(mentions(rig.filter(odd), "--topology makes no level of 'rack'"));
}

TEST(Extender, AfterARestartAGangThatHasBegunComesFirst) {
  const Pods a = gang_of("a", {4, 4, 4});
  Pods b = gang_of("b", {4});
  b[0].status = R"({"conditions": [{"type": "PodScheduled", "message": "1 resource-query: no"}]})";
  Rig rig({4, 4, 4}, "low", {b[0], a[0].on("n1"), a[1], a[2]});
  EXPECT_EQ(rig.retries(), "");
  EXPECT_EQ(rig.cpus_used(), 12);
  rig.show({a[0].on("n1")}, "DELETED");
  EXPECT_EQ(rig.cpus_used(), 0) << "the rest are no gang any more";
  EXPECT_EQ(rig.retries(), "ns/b0 ");
}

TEST(Extender, CountsMembersThatSucceededOnlyBesideRunningOnes) {
  Pods a = gang_of("a", {1, 1, 1});
  a[0].status = R"({"phase": "Succeeded"})";
  Rig rig({4}, "low", {a[0].on("n0"), a[1], a[2]});
  EXPECT_EQ(rig.filter(a[2]), "the gang ns/a has 2 of its 3 pods");
  rig.show({a[1].on("n0")});
  EXPECT_EQ(rig.filter(a[2]), "n0");
  EXPECT_EQ(rig.cpus_used(), 2);
}

TEST(Extender, AnswersWholeNodesWithWholeNodes) {
  Rig rig({1, 4});
  const auto call = [&](const TestPod& pod) {
    return rig.post(
        "/extender/filter",
        fmt::format(R"({{"Pod": {}, "Nodes": {{"items": [{}, {}]}}, "NodeNames": null}})",
                    pod.json(), node_json("n0", 1), node_json("n1", 4)));
  };
  EXPECT_EQ(call({"p", 4}), R"({"Nodes": {"items": [{"metadata": {"name": "n1"}}]},)"
                            R"( "FailedAndUnresolvableNodes": {}, "Error": ""})"
                            "\n");
  EXPECT_EQ(json_at(call({"q", 4}), "Nodes/items"), "");
}

TEST(Extender, RefusesBadCallsAndChangesNothing) {
  Rig rig({4});
  const std::string pod = TestPod{"p"}.json();
  for (const std::string& body :
       {std::string(), std::string("Pod: {}"), std::string("[]"), std::string(R"({"Pod": {}})"),
        "{\"Pod\": " + pod, "{\"Pod\": " + pod + "}", "{\"Pod\": " + pod + ", \"NodeNames\": [[]]}",
        "{\"Pod\": " + TestPod{"p", -1}.json() + ", \"NodeNames\": []}",
        "{\"Pod\": " + TestPod{"p"}.on("n0").json() + ", \"NodeNames\": []}"}) {
    EXPECT_EQ(rig.service.answer({"POST", "/extender/filter", {}, body}).status, 400) << body;
  }
  EXPECT_TRUE(rig.mirror.cluster().pods().empty());
}

TEST(Preemption, EvictsNothingForAGangThatWouldStillBeRefused) {
  const Pods low = fillers(2);
  Rig rig({4, 4}, "low", low);
  const TestPod incomplete{"a0", 4, "a", 2};
  const Pods impossible = gang_of("b", {4, 5});
  const Pods needs_two_nodes = gang_of("c", {4, 4});
  rig.show({incomplete});
  rig.show(impossible);
  rig.show(needs_two_nodes);
  const TestPod unwatched{"d0", 4, "d", 1};
  for (const TestPod& pod : {incomplete, impossible[0], needs_two_nodes[0], unwatched}) {
    EXPECT_EQ(rig.preempt(pod, low), "") << pod.name;
  }
  EXPECT_EQ(rig.cpus_used(), 8);
}

TEST(Preemption, APodInNoGangEvictsOnlyWhereItWouldBeTaken) {
  const Pods low = {TestPod{"x", 2}.on("n0"), TestPod{"y", 4}.on("n1"), TestPod{"z", 4}.on("gone")};
  Rig rig({4, 4}, "low", low);
  rig.post("/v1/match", TestPod{"job", 2}.json());
  const TestPod pod{"p", 4};
  EXPECT_EQ(rig.preempt(pod, low), "n1 ");
  EXPECT_EQ(rig.cpus_used(), 8);

  // The scheduler sees the victim go before the watch does.
  EXPECT_EQ(rig.filter_error(nominated(pod, "n1"), "n1"), "");
  EXPECT_EQ(rig.preempt(pod, low), "");
  const std::vector<Candidate> again = {{"n1", {"uid-y"}}};
  EXPECT_EQ(rig.mirror.gangs().preempt({"uid-p", "ns/p"}, again, Clock::now() + 90s).size(), 1);
  rig.show({low[1]}, "DELETED");
  EXPECT_EQ(rig.filter(nominated(pod, "n1")), "n1");
  EXPECT_FALSE(mentions(rig.logged, "preemptVerb")) << rig.logged;
}

TEST(Preemption, AGangEvictsOnceAndWhereAllOfItThenFits) {
  const Pods low = fillers(3);
  Rig rig({4, 4, 4, 4}, "low", low);
  Pods a = gang_of("a", {4, 4});
  a[1].annotations = kOneZone;
  rig.show(a);
  EXPECT_EQ(rig.preempt(a[0], low), "n2 ");
  EXPECT_EQ(rig.preempt(a[1], low), "");
  rig.show({low[2]}, "DELETED");
  EXPECT_EQ(rig.filter(a[0], "n2"), "n2");
  EXPECT_EQ(rig.filter(a[1]), "n3");
}

TEST(Preemption, AGangDoesNotEvictItsOwnMembers) {
  const Pods a = gang_of("a", {4, 4});
  Rig rig({4}, "low", {a[0].on("n0"), a[1]});
  EXPECT_EQ(rig.preempt(a[1], {a[0].on("n0")}), "");
}

TEST(Preemption, ReadsWholeVictimsAndRefusesBadCalls) {
  const Pods low = fillers(1);
  Rig rig({4}, "low", low);
  const auto call = [&](const std::string& rest) {
    return rig.post("/extender/preempt", "{\"Pod\": " + TestPod{"p"}.json() + rest + '}');
  };
  for (const char* const rest : {"", R"(, "NodeNameToVictims": [])",
                                 R"(, "NodeNameToMetaVictims": {"n0": {"Pods": [{}]}})"}) {
    EXPECT_TRUE(json_at(call(rest), "error").starts_with("request")) << rest;
  }
  EXPECT_EQ(call(R"(, "NodeNameToMetaVictims": {"n0": null})"),
            "{\"NodeNameToMetaVictims\": {}}\n");
  const std::string reply = call(R"(, "NodeNameToMetaVictims": null, "NodeNameToVictims": )"
                                 R"({"n0": {"NumPDBViolations": 1, "Pods": [)" +
                                 low[0].json() + "]}}");
  EXPECT_EQ(json_at(reply, "NodeNameToMetaVictims/n0/Pods/0/UID"), "uid-low0");
  EXPECT_EQ(json_at(reply, "NodeNameToMetaVictims/n0/NumPDBViolations"), "1");
}

TEST(Preemption, ASchedulerThatEvictsUnaskedGetsErrorsForThatGang) {
  const Pods a = gang_of("a", {4, 4, 4});
  const Pods b = gang_of("b", {4, 4});
  Rig rig({4, 4, 4}, "low", {a[0], a[1], b[0]});
  EXPECT_EQ(rig.filter_error(a[0], "n0"), "");
  EXPECT_FALSE(mentions(rig.logged, "preemptVerb")) << rig.logged;
  for (const TestPod& pod : {nominated(a[0], "n0"), a[0], a[1]}) {
    EXPECT_EQ(rig.filter_error(pod, "n0"), "resource-query: the gang ns/a has 2 of its 3 pods");
  }
  EXPECT_TRUE(mentions(rig.logged, "'preemptVerb: preempt'")) << rig.logged;
  EXPECT_EQ(rig.filter_error(b[0], "n0"), "");
  rig.show({a[2]});
  EXPECT_EQ(rig.filter_error(a[0], "n0"), "");
  EXPECT_EQ(rig.filter_all(a), "n0 n1 n2");
}

TEST(Mirror, BooksWhatKubernetesCounts) {
  Rig rig({4, 4});
  TestPod pod = TestPod{"p", 3}.on("n0");
  const auto used_after = [&](const TestPod& version) {
    return rig.show({version}), rig.cpus_used();
  };
  EXPECT_EQ(used_after(pod), 3);
  pod.cpus = 5;
  EXPECT_EQ(used_after(pod), 5) << "resized, and overdrawing its node";
  EXPECT_EQ(rig.filter({"other", 4}), "n1");
  rig.show({{"other", 4}}, "DELETED");
  pod.metadata = R"("deletionTimestamp": "2026-01-01T00:00:00Z",)";
  EXPECT_EQ(used_after(pod), 5);
  pod.status = R"({"phase": "Failed"})";
  EXPECT_EQ(used_after(pod), 0);
  const TestPod nominee{.name = "q", .cpus = 4, .status = R"({"nominatedNodeName": "n1"})"};
  EXPECT_EQ(used_after(nominee), 4);
  EXPECT_EQ(rig.filter(nominee, "n1"), "n1");
  EXPECT_EQ(used_after(TestPod{"bad", -1}.on("n0")), 4);
  EXPECT_TRUE(mentions(rig.logged, "'bad' is passed over")) << rig.logged;
}

TEST(Mirror, KeepsPodsAndJobsAsNodesComeAndGo) {
  Rig rig({});
  rig.show({TestPod{"early", 1}.on("n1")});
  EXPECT_EQ(rig.filter({"p", 1}, "n0"),
            "the pod does not fit beside those that are booked: no node has 'core'");
  rig.nodes.read_events(event_json("ADDED", node_json("n1", 4)));
  const std::string id = json_at(rig.post("/v1/match", TestPod{"job", 2}.json()), "id");
  rig.nodes.read_events(event_json("ADDED", node_json("n0", 1)) +
                        event_json("MODIFIED", node_json("n1", 4, R"("zone": "z")")));
  EXPECT_EQ(rig.cpus_used(), 3);
  EXPECT_EQ(rig.get("/v1/status", "jobs/0/nodes"), "n1");
  EXPECT_EQ(rig.get("/v1/status", "jobs/0/id"), id);
  EXPECT_EQ(json_at(rig.post("/v1/explain", TestPod{"big", 4}.json()), "pods_in_the_way"),
            "ns/early");
  const std::string pods_job = std::to_string(rig.mirror.cluster().find("uid-early")->job);
  EXPECT_EQ(rig.service.answer({"POST", "/v1/cancel", {{"id", pods_job}}}).status, 404);

  rig.nodes.read_events(event_json("DELETED", node_json("n1", 4)));
  EXPECT_EQ(rig.cpus_used(), 0);
  EXPECT_EQ(rig.get("/v1/status", "jobs/0"), "absent");
}

TEST(Mirror, ExplainSaysEachTimeWhatItsVerdictLeavesOut) {
  Rig rig({4});
  const std::string deployment =
      "{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 3, template: {spec: "
      "{schedulerName: mine, containers: [{resources: {requests: {cpu: 2}}}]}}}}";
  for (int turn = 0; turn < 2; ++turn) {
    const std::string reply = rig.post("/v1/explain", deployment);
    EXPECT_EQ(json_at(reply, "fits"), "now");
    EXPECT_TRUE(mentions(json_at(reply, "warnings/0"), "schedulerName")) << reply;
    EXPECT_TRUE(mentions(json_at(reply, "warnings/1"), "room for 2 of its 3 pods")) << reply;
  }
}

/// Whether the pods from `next` on can be packed, by trying everything.
bool can_pack(const std::vector<int>& pods, std::vector<int>& free, std::size_t next = 0) {
  if (next == pods.size()) return true;
  return std::ranges::any_of(free, [&](int& room) {
    const bool fits = (room -= pods[next]) >= 0 && can_pack(pods, free, next + 1);
    room += pods[next];
    return fits;
  });
}

TEST(Extender, PlacesASmallGangOfMixedShapesExactlyWhenItCanBePacked) {
  std::mt19937 random(1);
  int placed = 0;
  constexpr int kTrials = 150;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<int> free(3);
    std::vector<int> cpus(6);
    for (int& each : free) each = 6 + random() % 4;
    for (int& each : cpus) each = 2 + random() % 4;
    const char* const policy = std::array{"first", "pack", "spread"}[trial % 3];
    SCOPED_TRACE(fmt::format("{} on {} by {}", fmt::join(cpus, ","), fmt::join(free, ","), policy));
    const Pods gang = gang_of("a", cpus);
    Rig rig(free, policy, gang);
    const std::string first = rig.filter(gang[0]);
    ASSERT_EQ(first.size() == 2, can_pack(cpus, free)) << first;
    if (first.size() != 2) continue;
    ++placed;
    for (const TestPod& pod : gang) ASSERT_GE(free.at(rig.filter(pod)[1] - '0') -= pod.cpus, 0);
  }
  EXPECT_GT(placed, kTrials / 4);
  EXPECT_LT(placed, kTrials);
}

TEST(Extender, NeverOverbooksOrLosesTrackUnderRandomEvents) {
  constexpr int kNodes = 4;
  constexpr int kCpus = 6;
  std::mt19937 random(2);
  Rig rig(std::vector(kNodes, kCpus), "pack");
  Pods pods = {{"x", 2}, {"y", 5}};
  for (const Pods& gang :
       {gang_of("a", {3, 3, 1}), gang_of("b", {5, 2}), gang_of("c", {4, 4, 4})}) {
    pods.insert(pods.end(), gang.begin(), gang.end());
  }
  int binds = 0;
  for (int step = 0; step < 3000; ++step) {
    TestPod& pod = pods[random() % pods.size()];
    const int choice = random() % 20;
    if (choice < 3) {
      rig.show({pod}, "DELETED");
      pod.node = "";
    } else if (choice < 9) {
      rig.show({pod});
    } else if (choice == 9) {
      rig.retries(random() % 2 * 90s);
    } else if (choice == 10) {
      rig.nodes.read_events(
          event_json("MODIFIED", node_json("n0", kCpus, fmt::format(R"("step": "{}")", step))));
    } else if (pod.node.empty()) {
      const std::string node =
          rig.filter(pod, fmt::format("n{} n{}", step % kNodes, (step + 1) % kNodes));
      if (node.size() == 2 && choice < 16) rig.show({pod = pod.on(node)}), ++binds;
    }
    std::map<std::string, int> by_node;
    int total = 0;
    for (const TestPod& each : pods) {
      const Pod* const known = rig.mirror.cluster().find("uid-" + each.name);
      if (known == nullptr || known->node.empty()) continue;
      ASSERT_LE(by_node[known->node] += each.cpus, kCpus) << step;
      total += each.cpus;
    }
    ASSERT_EQ(rig.cpus_used(), total) << step;
  }
  EXPECT_GT(binds, 100);
}

}  // namespace
}  // namespace rq::test
